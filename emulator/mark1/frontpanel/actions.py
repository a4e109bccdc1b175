"""What the page may ask for. Each message is one JSON object, whose `do` names the action."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from mark1.cards.deck import MAX_LABELS
from mark1.errors import InputError
from mark1.frontpanel import controls
from mark1.frontpanel.automatic import Speed
from mark1.frontpanel.console import Console
from mark1.frontpanel.scope import Kind, Part

Index = Annotated[int, Field(ge=0, lt=2**31)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Plain(Message):
    do: Literal["deal", "clear", "release", "pause"]

    def apply(self, console: Console) -> None:
        getattr(console, self.do)()


class Pick(Message):
    do: Literal["pick"]
    number: Index
    own: bool = False

    def apply(self, console: Console) -> None:
        console.pick(self.number, self.own)


class Draw(Message):
    do: Literal["draw"]
    switches: list[Index]
    on: bool

    def apply(self, console: Console) -> None:
        console.draw(self.switches, self.on)


class Press(Message):
    do: Literal["press"]
    key: Index

    def apply(self, console: Console) -> None:
        console.press(self.key)


class Run(Message):
    do: Literal["run"]
    speed: Speed
    single: bool = False

    def apply(self, console: Console) -> None:
        console.run(self.speed, self.single)


class Turn(Message):
    do: Literal["turn"]
    knob: controls.Knob
    value: float

    def apply(self, console: Console) -> None:
        console.change(controls.turned(self.knob, self.value, console.machines.first.settings))


class Select(Message):
    do: Literal["input"]
    source: Literal["camera", "switches"]

    def apply(self, console: Console) -> None:
        console.change({"controls.input": self.source})


class Probe(Message):
    do: Literal["probe"]
    kind: Kind
    index: Index = 0
    r: Index = 0

    def apply(self, console: Console) -> None:
        console.probe(Part(self.kind, self.index, self.r))


# These write a run folder, or may have to first, so the hub carries them out.


class Save(Message):
    do: Literal["save"]


class Restart(Message):
    do: Literal["restart"]


class Load(Message):
    do: Literal["load"]
    scenario: str


class Relabel(Message):
    do: Literal["labels"]
    labels: list[str] = Field(max_length=MAX_LABELS)


Action = Plain | Pick | Draw | Press | Run | Turn | Select | Probe | Save | Restart | Load | Relabel
_ACTION: TypeAdapter[Action] = TypeAdapter(Annotated[Action, Field(discriminator="do")])


def parse_action(text: str | bytes) -> Action:
    try:
        return _ACTION.validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "message"
        raise InputError(f"The panel cannot do that ({place}: {fault['msg'][:200]}).") from None
