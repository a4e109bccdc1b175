"""A user's class as a value among a model's others."""

import pickle
import re
from collections.abc import Collection, Mapping, Sequence
from inspect import get_annotations
from types import FunctionType
from typing import Any, Self
from weakref import WeakValueDictionary

from pydantic import Field, create_model

from mark1 import parts
from mark1.errors import InputError, brief, did_you_mean
from mark1.parts import Effect, Part
from mark1.parts.source import digest, own_classes
from mark1.parts.weights import KINDS, weight_class


class OwnPart(str):
    """As text, the name of the class `kind` and the digest of its source. That is what is stored.

    A stored run that was opened without the class has one that `is_missing`: its keys, and no laws.
    """

    kind: type[Part]
    is_missing = False

    @classmethod
    def of(cls, kind: object, place: str) -> Self:
        if not (isinstance(kind, type) and issubclass(kind, Part) and own_classes(kind)):
            raise InputError(
                f"{place} = {brief(kind)}: give a class of your own that extends one in "
                "mark1.parts, such as Weight or Cell, or the name of a part card."
            )
        for base in (base for base in kind.__mro__ if base not in Part.__mro__):
            if not issubclass(base, Part):
                raise InputError(
                    f"{place}: {kind.__name__} has the base {base.__name__}, which is no part. "
                    "Let that extend the same class of mark1.parts."
                )
        own = cls(f"{kind.__name__} ({digest(kind)})")
        own.kind = kind
        ours = own.base.members(FunctionType)
        methods = [
            name for name, f in kind.members(FunctionType).items() if f is not ours.get(name)
        ]
        methods = [name for name in methods if not hasattr(Part, name)]
        if methods and ours.keys().isdisjoint(methods):
            hint = did_you_mean(methods[0], own.base.laws)
            raise InputError(f"{place}: {kind.__name__} has no law. {hint}")
        for name, effect in own.effects.items():
            if not (isinstance(effect, Effect) and effect.off.keys() <= kind.model_fields.keys()):
                raise InputError(
                    f"{place}: the effect {name} of {kind.__name__} must be an Effect(description, "
                    "{key: value that takes it away}), with keys of that class."
                )
        for name in (*kind.model_fields, *own.effects):
            if name != name.lower() or name in ("part", "kind", "all"):
                raise InputError(
                    f"{place}: a model could not set {name} of {kind.__name__}. Rename it, in "
                    "lower case, to anything but part, kind or all."
                )
        return own

    @classmethod
    def stored(cls, text: str, described: Mapping[str, Any], given: Sequence[type]) -> Self:
        """The one of `given` that was stored as `text`, or one from what `described()` gave."""
        kinds = given if isinstance(given, list | tuple | set) else [given]
        offered = [cls.of(kind, "parts") for kind in kinds]
        for own in (own for own in offered if own == text):
            return own
        for own in (own for own in offered if text.startswith(f"{own.kind.__name__} (")):
            raise InputError(
                f"parts: the run had {text}, and this is {own}: its laws, or numbers that they "
                "read, have changed since. Give the class as it was, or run it again."
            )
        fields: Any = {
            key: (Any, Field(description=words)) for key, words in described["keys"].items()
        }
        own = cls(text)
        own.kind = create_model(
            "Missing", __base__=_shipped_parts()[described["base"]], __module__="stored", **fields
        )
        own.kind.effects = {name: Effect(*effect) for name, effect in described["effects"].items()}
        own.is_missing = True
        return own

    def described(self) -> dict[str, Any]:
        """What a stored run needs to open without the class."""
        added = self.kind.model_fields.keys() - self.base.model_fields.keys()
        keys = {key: self.kind.model_fields[key].description for key in sorted(added)}
        effects = {name: [text, dict(off)] for name, (text, off) in self.effects.items()}
        return {"base": self.base.__name__, "keys": keys, "effects": effects}

    @property
    def name(self) -> str:
        return self.partition(" (")[0]

    @property
    def base(self) -> type[Part]:
        """The shipped class that it extends."""
        return next(base for base in self.kind.__mro__ if base not in own_classes(self.kind))

    @property
    def effects(self) -> dict[str, Effect]:
        """Those that it names or, if none, one for all that it does differently."""
        tables = (vars(base).get("effects", {}) for base in own_classes(self.kind)[::-1])
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.kind.__name__).lower()
        whole = {f"{name}_law": Effect(f"The laws of your class {self.kind.__name__}", {})}
        return {name: effect for table in tables for name, effect in table.items()} or whole

    @property
    def defaults(self) -> dict[str, Any]:
        """Of the keys that the user's classes declare, anew or again."""
        declared = {key for base in own_classes(self.kind) for key in get_annotations(base)}
        fields = self.kind.model_fields.items()
        return {key: f.default for key, f in fields if key in declared and not f.is_required()}

    def is_on(self, effects: Collection[str]) -> bool:
        """With all its effects off the shipped laws take over, so that a twin is always ideal."""
        return any(name in effects for name in self.effects)

    def asking_for(self, section: str) -> str:
        return (
            f"The machine had your own class {self}, and a folder holds no code. From Python, give "
            f"it again: as parts=[...] to open the folder, or as {section}.part to go on from it."
        )

    def check_fits(self, section: type, place: str) -> None:
        if not (issubclass(section, self.base) or issubclass(self.base, section)):
            fitting = [name for name, kind in _shipped_parts().items() if issubclass(section, kind)]
            raise InputError(
                f"{place}: {self.kind.__name__} is a {self.base.__name__}. "
                f"Here a part must extend {' or '.join(fitting)}."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """For a worker process, which cannot import a class from a notebook or a function."""
        import cloudpickle

        pickled = cloudpickle.dumps(self.kind)
        _SENT[pickled] = self.kind
        return _arrived, (str(self), pickled, self.is_missing)


# A local Dask scheduler unpickles in this very process. That would rewrite the user's class, and
# leave its laws with copies of their globals.
_SENT = WeakValueDictionary[bytes, type[Part]]()


def _arrived(text: str, pickled: bytes, is_missing: bool) -> OwnPart:
    own = OwnPart(text)
    own.kind, own.is_missing = _SENT.get(pickled) or pickle.loads(pickled), is_missing
    return own


def _shipped_parts() -> dict[str, type[Part]]:
    every = [*(getattr(parts, name) for name in parts.__all__), *map(weight_class, KINDS)]
    return {kind.__name__: kind for kind in every if getattr(kind, "laws", None)}
