"""What comparisons and sweeps share: a question, split into tasks that are done once each."""

import operator
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from mark1.errors import InputError, whole_number
from mark1.runs import Setup
from mark1.runs.training import Report
from mark1.studies.folder import StudyFolder
from mark1.studies.inputs import Inputs
from mark1.studies.parallel import ordered_map

MAX_SEEDS = 10_000
MAX_RUNS = 100_000
# Roughly what a card costs on a machine of the Mark I's size. It only decides on workers.
CARD_S = 3e-5

Job = Callable[[], dict[str, Any]]


class Design(BaseModel):
    """`arguments` follow `mark1 KIND` in a command that asks the same, if any command can."""

    model_config = ConfigDict(frozen=True)
    kind: ClassVar[str]

    name: str
    description: str
    first_seed: int
    seed_count: int
    arguments: tuple[str, ...] | None

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.seed_count)

    @abstractmethod
    def tasks(self) -> Iterator[str]:
        """A name for each task, in the order in which they are done."""

    @abstractmethod
    def job(self, task: str, inputs: Inputs) -> Job:
        """A task's work, with all that it needs, ready to be sent to another process."""

    @abstractmethod
    def work_s(self, inputs: Inputs) -> float:
        """A rough guess at the time that all the tasks take on one core."""

    def seeds_in_words(self) -> str:
        first, last = self.seeds[0], self.seeds[-1]
        return f"seed {first}" if first == last else f"seeds {first} to {last}"


def check_seeds(first: int, count: int, runs_each: int) -> range:
    count = whole_number("seeds", count, 1, MAX_SEEDS)
    first = whole_number("seed", first, 0, 2**63 - count)
    if count * runs_each > MAX_RUNS:
        raise InputError(
            f"{count:,} seeds of {runs_each:,} runs each are over the limit of {MAX_RUNS:,} runs "
            "in a study. Use fewer, or split it with --seed."
        )
    return range(first, first + count)


def run_seconds(setups: Iterable[Setup]) -> float:
    """A rough guess at the mean time of a run without its learning curve."""
    guesses = []
    for setup in setups:
        cards = setup.settings.planned_trials + sum(len(deck) for deck in setup.decks[-1] if deck)
        guesses.append(0.01 + cards * CARD_S * max(setup.settings.a_units.count / 512, 1))
    return sum(guesses) / len(guesses)


def tasks_left(design: Design, folder: StudyFolder) -> list[str]:
    done = {task for task, _ in folder.results()}
    return [task for task in design.tasks() if task not in done]


def carry_out(
    design: Design,
    folder: StudyFolder,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: Report | None = None,
) -> None:
    """Do the tasks that the journal lacks, and keep each result as it comes."""
    left, total = tasks_left(design, folder), sum(1 for _ in design.tasks())
    if not left:
        return
    with folder.inputs() as inputs:
        if not folder.is_from_this_release:
            _check_same_engine(design, folder, inputs)
        results = ordered_map(
            operator.call,
            (design.job(task, inputs) for task in left),
            len(left),
            jobs=jobs,
            scheduler=scheduler,
            work_s=design.work_s(inputs) * len(left) / total,
        )
        with closing(results):
            for index, result in enumerate(results):
                folder.keep(left[index], result)
                if report:
                    report((total - len(left) + index + 1) / total)


def _check_same_engine(design: Design, folder: StudyFolder, inputs: Inputs) -> None:
    """Repeat a finished task, so that no table mixes the results of two different circuits."""

    def course(result: dict[str, Any]) -> list[Any]:
        runs = result.get("runs", [result])
        return [run[name] for run in runs for name in ("accuracy", "corrections", "mistake_rate")]

    for task, kept in folder.results():
        if course(design.job(task, inputs)()) != course(kept):
            raise InputError(
                f"{folder.path} was begun by another release, whose results this one does not "
                "repeat. Finish it with that release, or start the study again."
            )
        return
