"""An array as a loop needs it: an address and a shape. Importing this imports Numba.

Numba's own arrays count references and allow negative indices. That is paid for at every call and
every index, and again in compiling. These have only `len`, `shape` and indices from 0.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    lower_builtin,
    make_attribute_wrapper,
    models,
    register_model,
    type_callable,
    unbox,
)


class PlainArray(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, ndim: int) -> None:
        self.dtype, self.ndim = dtype, ndim
        super().__init__(f"plain({dtype}, {ndim})")


@register_model(PlainArray)
class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, array: PlainArray) -> None:
        shape = types.UniTuple(types.intp, array.ndim)
        super().__init__(manager, array, [("data", types.CPointer(array.dtype)), ("shape", shape)])


make_attribute_wrapper(PlainArray, "shape", "shape")


@unbox(PlainArray)  # type: ignore[untyped-decorator]
def _unbox(array: PlainArray, given: Any, c: Any) -> Any:
    """NumPy's ABI fixes that an array's header is followed by its data, axes and dimensions."""
    builder, plain = c.builder, cgutils.create_struct_proxy(array)(c.context, c.builder)

    def field(word: int, kind: Any) -> Any:
        offset = object.__basicsize__ + word * types.intp.bitwidth // 8
        return builder.load(cgutils.pointer_add(builder, given, offset, kind.as_pointer()))

    plain.data = field(0, plain.data.type)
    plain.shape = builder.load(field(2, plain.shape.type.as_pointer()))
    return NativeValue(plain._getvalue())


def _element(array: Any, index: Any) -> Any:
    """The type at `index`, if that is a whole number for each axis of a plain array."""
    axes = index if isinstance(index, types.BaseTuple) else [index]
    is_whole = all(isinstance(axis, types.Integer) for axis in axes)
    fits = isinstance(array, PlainArray) and is_whole and len(axes) == array.ndim
    return array.dtype if fits else None


type_callable(len)(lambda _: lambda array: types.intp if isinstance(array, PlainArray) else None)
type_callable(operator.getitem)(lambda _: lambda array, index: _element(array, index))
type_callable(operator.setitem)(
    lambda _: lambda array, index, value: _element(array, index) and types.none
)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (array, index, *_), kind = arguments, signature.args[1]
    axes = [(index, kind)]
    if isinstance(kind, types.BaseTuple):
        axes = [*zip(cgutils.unpack_tuple(builder, index), kind, strict=True)]
    place = context.get_constant(types.intp, 0)
    for axis, (number, number_type) in enumerate(axes):
        passed = builder.mul(place, builder.extract_value(array, [1, axis]), flags=["nsw"])
        number = context.cast(builder, number, number_type, types.intp)
        place = builder.add(passed, number, flags=["nsw"])
    return builder.gep(builder.extract_value(array, 0), [place], inbounds=True)


@lower_builtin(len, PlainArray)  # type: ignore[untyped-decorator]
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], [1, 0])


@lower_builtin(operator.getitem, PlainArray, types.Any)  # type: ignore[untyped-decorator]
def _get(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_address(context, builder, signature, arguments))


@lower_builtin(operator.setitem, PlainArray, types.Any, types.Any)  # type: ignore[untyped-decorator]
def _set(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value = context.cast(builder, arguments[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _address(context, builder, signature, arguments))
    return context.get_dummy_value()
