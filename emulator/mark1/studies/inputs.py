"""Every run's inputs, resolved before the first starts and kept in one archive.

A study then needs no other file: not to go on after a break, not on a cluster's workers, and not
if the scenario is edited meanwhile. A variant is one choice of settings, and a draw is the cords
and cards of one seed. Variants share their draws where they can, and no array is stored twice.
"""

import functools
import json
import zipfile
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mark1.runs import Setup, storage
from mark1.runs.training import Report

_DRAWN = ("seed", "parts_seed", "coding", "treatments")
# Keys that leave a seed's cords, cards and coding as they are.
_DRAW_NOTHING = (
    *("room.", "lamps.", "camera.", "s_units.", "motors.", "operator.", "effects."),
    *("pots.travel_s", "controls.decay", "training.trials", "training.rule", "training.order"),
)


class Variant(NamedTuple):
    """`prepare` takes a seed. Variants with equal `family` get the same cords and cards from it."""

    prepare: Callable[[int], Setup]
    family: Hashable


def drawing(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `values`, by dotted key, that may change a seed's cords, cards or coding."""

    def draws_nothing(key: str) -> bool:
        is_damage = key.startswith("events.") and key.endswith(".fraction")
        return is_damage or (key.startswith(_DRAW_NOTHING) and not key.endswith(".part"))

    return {key: value for key, value in values.items() if not draws_nothing(key)}


def write_inputs(
    file: Path, variants: Sequence[Variant], seeds: range, report: Report | None = None
) -> None:
    """Resolve every variant first, so that a bad value in the last is refused at once."""
    families: dict[Hashable, int] = {}
    total = len(variants) + len({variant.family for variant in variants}) * (len(seeds) - 1)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        writer = _Writer(archive)
        for index, variant in enumerate(variants):
            described, arrays = storage.pack_setup(variant.prepare(seeds[0]))
            family = families.setdefault(variant.family, index)
            writer.put(f"variants/{index}", {"family": family, "setup": described})
            if family == index:
                writer.put_draw(family, described, arrays)
            if report:
                report((index + 1) / total)
        later = ((family, seed) for family in families.values() for seed in seeds[1:])
        for done, (family, seed) in enumerate(later, len(variants) + 1):
            writer.put_draw(family, *storage.pack_setup(variants[family].prepare(seed)))
            if report:
                report(done / total)


class _Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive, self.stored = archive, set[str]()

    def put(self, name: str, content: dict[str, Any]) -> None:
        with self.archive.open(f"{name}.json", "w") as member:
            member.write(json.dumps(content).encode())

    def put_draw(self, family: int, described: dict[str, Any], arrays: dict[str, Any]) -> None:
        digests = {
            name: storage.fingerprint({"type": str(array.dtype)}, {"": array})[:32]
            for name, array in arrays.items()
        }
        for name, digest in digests.items():
            if digest not in self.stored:
                self.stored.add(digest)
                with self.archive.open(f"arrays/{digest}.npy", "w", force_zip64=True) as member:
                    np.save(member, arrays[name], allow_pickle=False)
        drawn = {key: described[key] for key in _DRAWN}
        self.put(f"draws/{family}/{described['seed']}", {"setup": drawn, "arrays": digests})


class Inputs:
    """An open archive of inputs."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._array = functools.lru_cache(maxsize=8)(self._read_array)

    def __len__(self) -> int:
        """The number of variants."""
        return sum(name.startswith("variants/") for name in self._archive.namelist())

    def repeats_parts(self, seed: int) -> bool:
        """Whether any variant has the same parts on `seed` and on the next."""
        return any(
            self._parts_seed(name) == self._parts_seed(f"{name.rpartition('/')[0]}/{seed + 1}.json")
            for name in self._archive.namelist()
            if name.startswith("draws/") and name.endswith(f"/{seed}.json")
        )

    def _parts_seed(self, draw: str) -> Any:
        return json.loads(self._archive.read(draw))["setup"]["parts_seed"]

    def setup(self, variant: int, seed: int) -> Setup:
        chosen = json.loads(self._archive.read(f"variants/{variant}.json"))
        draw = json.loads(self._archive.read(f"draws/{chosen['family']}/{seed}.json"))
        arrays = {name: self._array(digest) for name, digest in draw["arrays"].items()}
        return storage.unpack_setup(chosen["setup"] | draw["setup"], arrays)

    def _read_array(self, digest: str) -> NDArray[Any]:
        with self._archive.open(f"arrays/{digest}.npy") as member:
            return np.lib.format.read_array(member, allow_pickle=False)
