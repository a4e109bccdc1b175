"""What text about one machine calls its weights. A study may mix kinds, and says "weight"."""

from typing import NamedTuple


class Words(NamedTuple):
    """Each is named for what is said of the Mark I, and by default suits a weight with no motor."""

    pot: str
    motor: str = "weight"
    wiper: str = "output"
    pot_position: str = "weight"
    motor_drive: str = "drive"
    motors_off: str = "drive off"
    ran: str = "moved"
    turning_the_pots: str = "under drive"

    @classmethod
    def of_kind(cls, kind: str) -> "Words":
        """From the name of a shipped weight, or of a user's class."""
        name = kind.replace("_", "-")
        return cls(name if name.lower().endswith(("istor", "weight")) else f"{name} weight")

    def action(self, name: str) -> str:
        """An event's action, such as "pull A-units" or "jam motors"."""
        own = {"pots": f"{self.pot}s", "motors": f"{self.motor}s", "wipers": f"{self.wiper}s"}
        own |= {"s": "S", "a": "A"}
        words = " ".join(own.get(word, word) for word in name.split("_"))
        return words.replace("A units", "A-units")


MOTOR_WORDS = Words(*(name.replace("_", " ") for name in Words._fields))
