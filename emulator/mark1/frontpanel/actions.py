"""What the page may ask for: a JSON object with a method's name in `do`, and its arguments."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, validate_call

from mark1.errors import InputError, brief

Index = Annotated[int, Field(ge=0, lt=2**31)]
_STRICT = ConfigDict(strict=True, allow_inf_nan=False)


class _Message(BaseModel, extra="allow"):
    do: str


class Actions:
    """The only `methods` that a message can reach. Their annotations check its arguments."""

    def __init__(self, *methods: Callable[..., Any]) -> None:
        self._checked = {m.__name__: validate_call(config=_STRICT)(m) for m in methods}

    async def call(self, text: str | bytes) -> tuple[str, str | None]:
        """Carry out a message. Return its action's name, and any notice from a coroutine."""
        try:
            message = _Message.model_validate_json(text)
            if message.do not in self._checked:
                raise InputError(f"The panel has no action {brief(message.do)}.")
            outcome = self._checked[message.do](**message.model_extra or {})
            return message.do, await outcome if outcome else None
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))[:60] or "message"
            raise InputError(f"The panel cannot do that ({place}: {fault['msg'][:200]}).") from None
