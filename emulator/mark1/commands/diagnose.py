"""`mark1 diagnose`: why a task is not learned."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mark1.cards import CardSource
from mark1.commands.options import options_of, reply
from mark1.commands.progress import progress_bar
from mark1.errors import InputError
from mark1.reports.notebook import Display, Pictured
from mark1.runs import prepare
from mark1.settings import Name
from mark1.studies import diagnose_result
from mark1.studies.diagnose import diagnose as diagnose_setup

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Diagnosis(diagnose_result.Diagnosis, Pictured):
    def figure(self) -> "Figure":
        """The share of the training deck that is right after each change that was tried."""
        from mark1.figures.diagnosis_figure import diagnosis_figure

        return diagnosis_figure(self)

    def _display(self) -> Display:
        findings = [self._verdict()[1], *self._notes()]
        return Display(self.title, findings, [self.figure()], self.sections())


def diagnose(
    scenario: Name | None = None,
    *,
    cards: CardSource | None = None,
    test_cards: CardSource | None = None,
    model: Name | None = None,
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> Diagnosis:
    """Say whether the run that `mark1.run` would make learns its cards, and if not, why not."""
    setup, _ = prepare(
        scenario, cards=cards, test_cards=test_cards, model=model, seed=seed, overrides=overrides
    )
    if setup.settings.has_race:
        raise InputError(
            f"diagnose asks whether each R-unit alone can part the cards, but in {setup.model} "
            "they compete, so its verdict would not hold. Use `mark1 compare --attribute` to see "
            "what the parts cost, or `mark1 explain` for one trial."
        )
    with progress_bar(setup.name, progress) as report:
        return Diagnosis(**vars(diagnose_setup(setup, report)))


@options_of(diagnose)
def main(as_json: bool = False, **options: Any) -> None:
    """Tell why a task is not learned: the cards, the weights, the trials or the circuit."""
    found = diagnose(**options)
    reply(as_json, found.summary, found)
