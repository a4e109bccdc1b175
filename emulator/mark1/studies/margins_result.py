"""A finished margins study: each key's edges, tightest first, the joint yield and the budget."""

import math
from collections import Counter
from pathlib import Path

from mark1.phrases import counted, percent
from mark1.settings.model import unit_of
from mark1.shell import command
from mark1.studies import budget
from mark1.studies.edge_search import Bar
from mark1.studies.folder import StudyFolder
from mark1.studies.intervals import RISK, share
from mark1.studies.ladders import ratio
from mark1.studies.margins import FOUND, OWN, TRANSFER, TWIN, Ladders
from mark1.studies.measures import listed
from mark1.studies.study import Section, Study
from mark1.studies.table import Row, Table

SIDES = ("low", "high")
CASES = {OWN: "Trained on its own parts", TRANSFER: "With the twin's weights"}
WIDE_RATIO = 10
MOST_NAMED = 3
_PREFIXES = {OWN: "", TWIN: "twin_", TRANSFER: "transfer_"}
_RUN_COLUMNS = ("case", "key", "value", "seed", "accuracy", "corrections")


class Margins(Study[Ladders]):
    """`margins` has a row for each key, tightest first, and `yields` for each joint scale.

    `edges` has the same edges with one for each way that a key fails, as the tables show them.
    `budget` is the text of a model file, if any value could be loosened.
    """

    def __init__(self, design: Ladders, store: StudyFolder, folder: Path | None) -> None:
        super().__init__(design, store, folder)
        self.bar = Bar.of(design.builds, design.wanted)
        self.interval_title = f"{self.bar.confidence:.0%} interval"
        self.title = (
            f"{design.name} on {design.model}: how far each value can move before under "
            f"{percent(design.wanted)} of {counted(design.builds, 'build')} reach "
            f"{percent(design.goal)}"
        )
        results = dict(store.results(self._release))
        self._found = found = results.pop(FOUND)
        self._refused = {run["key"]: run["refused"] for run in results.values() if "refused" in run}
        runs = sorted(results.values(), key=lambda r: (r["case"], r["key"], r["value"], r["seed"]))
        self.runs = Table(runs, _RUN_COLUMNS)
        self._nominal = next(store.setups()).parameters
        walked = [
            row | {"standing": self._nominal[row["key"]].status, "end": ladder.values[-1]}
            for row, ladder in zip(found["edges"], design.ladders, strict=True)
        ]
        walked.sort(key=_tightness)
        self.edges = [row for row in walked if _failing(row, OWN)]
        keys = dict.fromkeys(row["key"] for row in walked)
        self.margins = Table(self._margin([r for r in walked if r["key"] == key]) for key in keys)
        self._only_transfer = [r for r in walked if _failing(r, TRANSFER) and r not in self.edges]
        self.yields = Table(
            {"case": case, "scale": scale, **self._yield(passed)}
            for case in CASES
            for scale, passed in found["together"].get(case, {}).get("yields", ())
        )
        self._budget: Row = found["budget"] or {"values": {}}
        self._fresh = design.seeds[design.builds :]
        self.budget = self._budget_text() if self._budget["values"] else None
        self.summary |= {
            "seeds": [*design.seeds[: design.builds]],
            "model": design.model,
            "goal": design.goal,
            "yield": design.wanted,
            "confidence": self.bar.confidence,
            "runs": len(self.runs),
            "nominal": {case: self._yield(count) for case, count in found["nominal"].items()},
            "margins": [*self.margins],
            "together": self._together_summary() if design.scales else None,
            "budget": self._budget_summary() if self.budget else None,
        }

    def tables(self) -> dict[str, Table]:
        tables = {"runs": self.runs, "margins": self.margins}
        return tables | ({"yields": self.yields} if self.yields else {})

    def commands(self) -> list[str]:
        words = self.design.run_arguments
        if not (self.budget and self.folder) or words is None:
            return []
        values, overruled = self._budget["values"], self.design.base.overruled
        sets = (("--set", f"{key}={values[key]}") for key in overruled if key in values)
        model = "--model", self.folder / budget.FILE
        return [command("mark1", "run", *words, *model, *(word for pair in sets for word in pair))]

    def tiles(self) -> list[tuple[str, str]]:
        """For the head of a report: amounts, and what each is of."""
        passed, builds = self._found["nominal"][OWN], self.design.builds
        tiles = [(f"{passed:,} of {builds:,}", "builds pass at the nominal values")]
        tiles += [(headroom(row, OWN), f"on {row['key']}") for row in self.edges[:2]]
        return [*tiles, (f"{len(self.runs):,}", "runs" + ", one build" * self.is_one_build)]

    def sections(self) -> list[Section]:
        rows = self.edges + self._only_transfer
        tight = [row for row in rows if _tightness(row) <= (0, math.log(WIDE_RATIO))]
        parts = {f"Edges within a factor of {WIDE_RATIO}": tight, "Other edges": rows[len(tight) :]}
        sections = [Section(title, self._in_words(some)) for title, some in parts.items() if some]
        note = (
            "Edge: the last value tried, going out from the nominal one, that still gives the "
            "yield. The interval runs from where the yield is proven to where it is disproved; "
            "? marks an end that was not found."
        )
        sections[-1:] = [section._replace(note=note) for section in sections[-1:]]
        if self.yields:
            shown = Table(
                {
                    "Every tolerance": f"x{row['scale']:g}",
                    "Case": CASES[row["case"]],
                    "Builds that pass": f"{row['passed']:,} of {self.design.builds:,}",
                    "90% interval": _yield_interval(row),
                }
                for row in self.yields
            )
            sections.append(Section("All tolerances together", shown))
        return sections

    def findings(self) -> list[str]:
        found = [self._nominal_in_words(), *self._build_in_words(), *self._tightest_in_words()]
        idle = [row for row in self.margins if row["low"] is None and row["high"] is None]
        for is_felt, text in ((True, "Nothing in their range fails"), (False, "No answer changes")):
            if keys := [row["key"] for row in idle if row["felt"] == is_felt]:
                found.append(f"{text}: {', '.join(keys)}.")
        found += [
            f"Runs of {k} that were refused count as failures: {why}"
            for k, why in self._refused.items()
        ]
        return (
            found + self._transfer_in_words() + self._together_in_words() + self._budget_in_words()
        )

    def _margin(self, walks: list[Row]) -> Row:
        """One key's row, from its one or two walks, the tighter first."""
        tightest, by_side = walks[0], {row["side"]: row for row in walks}
        key, kind, reach = tightest["key"], *_tightness(tightest)
        row = {"key": key, "nominal": tightest["nominal"], "low": None, "high": None}
        row |= {"unit": unit_of(key), "standing": tightest["standing"]}
        row["headroom"] = None if kind else round(math.exp(reach), 6)
        row["felt"] = any(walk[OWN] for walk in walks)
        if self.design.transfer:
            row["transfer_tried"] = tightest["transfer_tried"]
        for case in [OWN, TWIN, *[TRANSFER] * self.design.transfer]:
            for side in SIDES:
                edge, name = _failing(by_side.get(side, {}), case) or {}, _PREFIXES[case] + side
                row[name] = edge.get("value")
                row |= {f"{name}_{end}": edge.get(end) for end in ("near", "far") if case != TWIN}
        return row | {f"{side}_limit": by_side.get(side, {}).get("end") for side in SIDES}

    def _yield(self, passed: int, builds: int | None = None) -> Row:
        outcomes = [1] * passed + [0] * ((builds or self.design.builds) - passed)
        return {"passed": passed, **share(outcomes, 2 * RISK).columns("yield")}

    def _count_in_words(self, passed: int, builds: int | None = None, noun: str = "build") -> str:
        interval = _yield_interval(self._yield(passed, builds))
        return (
            f"{passed:,} of {counted(builds or self.design.builds, noun)} (90% interval {interval})"
        )

    def _together_summary(self) -> Row:
        cases = {
            case: {"edge": found["edge"], "yields": [r for r in self.yields if r["case"] == case]}
            for case in CASES
            if (found := self._found["together"].get(case))
        }
        return {"keys": self.design.tolerances, **cases}

    def _budget_summary(self) -> Row:
        measured = self._yield(self._budget["passed"], len(self._fresh))
        return self._budget | {
            "file": str(self.folder / budget.FILE) if self.folder else None,
            "seeds": [*self._fresh],
            "confirmed": measured["yield_low"] >= self.design.wanted,
            **measured,
        }

    def _budget_text(self) -> str:
        design = self.design
        description = (
            f"{design.model}, loosened for {design.name}: {self._budget['passed']:,} of "
            f"{len(self._fresh):,} fresh builds reach {percent(design.goal)}"
        )
        given = description, design.base.extends, self._nominal, self._budget["values"]
        return budget.model_text(*given)

    def _in_words(self, rows: list[Row]) -> Table:
        shown = [
            {
                "Key": row["key"],
                "Nominal": amount(row["key"], row["nominal"]),
                "Edge": _edge_text(row, OWN),
                self.interval_title: _interval(_failing(row, OWN)),
                "Headroom": headroom(row, OWN),
                "Standing": row["standing"],
                "Ideal twin": _edge_text(row, TWIN) if row[TWIN] else "",
                "Twin's weights": _edge_text(row, TRANSFER) if row["transfer_tried"] else "",
                "Their interval": _interval(_failing(row, TRANSFER)),
            }
            for row in rows
        ]
        return Table(shown, [name for name in shown[0] if any(row[name] for row in shown)])

    def _nominal_in_words(self) -> str:
        design, passed = self.design, self._found["nominal"][OWN]
        text = f"At the nominal values {self._count_in_words(passed)} reach {percent(design.goal)}."
        if design.builds - passed < self.bar.unproven or design.wanted == 1:
            return text
        return (
            f"{text} That does not prove a yield of {percent(design.wanted)}, so no interval has "
            f"a near end, and a tight edge may be chance. Try more --seeds, or a lower --goal."
        )

    def _tightest_in_words(self) -> list[str]:
        if not self.edges:
            return []
        named = [
            f"{row['key']} {'down' if row['side'] == 'low' else 'up'} to "
            f"{amount(row['key'], row[OWN]['value'])} ({headroom(row, OWN)}, {row['standing']})"
            for row in self.edges[:MOST_NAMED]
        ]
        found = [f"{'Tightest: ' * (len(self.margins) > 1)}{'; '.join(named)}."]
        close = [row for row in self.margins if (row["headroom"] or math.inf) < 2]
        if len(close) > 1:
            standings = Counter(row["standing"] for row in close).most_common()
            counts = listed([f"{count} {standing}" for standing, count in standings])
            found.append(f"{len(close)} keys have under a factor of 2 to spare: {counts}.")
        return found

    def _transfer_in_words(self) -> list[str]:
        if not self.design.transfer:
            return []
        passed = self._found["nominal"][TRANSFER]
        text = f"With the twin's weights and no training, {self._count_in_words(passed)} pass."
        if self.design.builds - passed >= self.bar.missed:
            return [f"{text} That misses the yield, so those have no edges; a lower --goal would."]
        widened = sorted(filter(_is_widened, self.edges + self._only_transfer), key=_widening)
        named = [
            f"{row['key']} ({headroom(row, TRANSFER)} to {headroom(row, OWN) or 'no edge'})"
            for row in widened[:MOST_NAMED]
        ]
        count, most = counted(len(widened), "edge"), f", led by {listed(named)}" * bool(named)
        return [f"{text} Learning widens {count} by more than noise{most}."]

    def _together_in_words(self) -> list[str]:
        parts = []
        for case in CASES:
            if found := self._found["together"].get(case):
                edge, text = found["edge"], "no scale gives the yield"
                if edge:
                    interval = (
                        f"{self.interval_title} {_interval(edge)}" if edge["fails"] else "or more"
                    )
                    text = f"x{edge['value']:g} ({interval})"
                parts.append(f"{CASES[case].lower()}, {text}" if self.design.transfer else text)
        lead = f"The edge of {len(self.design.tolerances)} tolerances, scaled together"
        return [f"{lead}: {'; '.join(parts)}."] if parts else []

    def _budget_in_words(self) -> list[str]:
        if not self._found["budget"]:
            return []
        at_edges = self._count_in_words(self._budget["passed_at_edges"])
        found = [f"With every imperfection at its own edge at once, {at_edges} pass."]
        found *= len(self.design.flaws) > 1
        if not self.budget:
            return [*found, "No loosened set of values was confirmed, so there is no budget."]
        fresh = self._count_in_words(self._budget["passed"], len(self._fresh), "fresh build")
        unproven = ", too few to prove the yield" * (not self.summary["budget"]["confirmed"])
        where = f"It is in {budget.FILE}" if self.folder else "Its model file is the text `budget`"
        return [
            *found,
            f"The budget loosens {counted(len(self._budget['values']), 'value')}, by "
            f"{percent(self._budget['share'])} of the way to each edge on a logarithmic scale. "
            f"With it {fresh} pass{unproven}. {where}{':' if self.commands() else '.'}",
        ]


def _failing(row: Row, case: str) -> Row | None:
    """A walk's edge in one case, if something on the way failed."""
    edge: Row | None = row.get(case)
    return edge if edge and edge["fails"] else None


def _ratio(row: Row, case: str) -> float | None:
    return ratio(row["key"], row["nominal"], row[case]["value"])


def _tightness(row: Row) -> tuple[int, float]:
    """Edges with a ratio to the nominal value come first, then other edges, then none."""
    if not _failing(row, OWN):
        return 2 if row[OWN] else 3, 0.0
    return (0, abs(math.log(times))) if (times := _ratio(row, OWN)) else (1, 0.0)


def _is_widened(row: Row) -> bool:
    """Whether builds that learn still give the yield where the twin's weights clearly do not."""
    if not (row[OWN] and _failing(row, TRANSFER)):
        return False
    near, far = row[OWN]["near" if row[OWN]["fails"] else "value"], row[TRANSFER]["far"]
    return None not in (near, far) and abs(near - row["nominal"]) >= abs(far - row["nominal"])


def _widening(row: Row) -> float:
    """The twin's weights' way to their edge, as a share of the way with learning."""
    moved, own = (abs(row[case]["value"] - row["nominal"]) for case in (TRANSFER, OWN))
    return float(moved / own)


def _number(value: float | None) -> str:
    return "?" if value is None else f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.4g}"


def amount(key: str, value: float) -> str:
    return f"{_number(value)} {unit_of(key)}".strip()


def headroom(row: Row, case: str) -> str:
    """From the nominal value to the edge: in per cent, as a factor, or else in the key's unit."""
    if not _failing(row, case):
        return ""
    if not (times := _ratio(row, case)):
        gap: float = row[case]["value"] - row["nominal"]
        return "+" * (gap > 0) + amount(row["key"], gap)
    if 0.5 < times < 2:
        return f"{times - 1:+.0%}"
    factor = _number(float(f"{max(times, 1 / times):.2g}"))
    return f"x{factor}" if times > 1 else f"1/{factor}"


def _edge_text(row: Row, case: str) -> str:
    edge = _failing(row, case)
    return f"{'≥' if row['side'] == 'low' else '≤'} {_number(edge['value'])}" if edge else "none"


def _interval(edge: Row | None) -> str:
    """From the near end to the far one."""
    return f"{_number(edge['near'])} to {_number(edge['far'])}" if edge else ""


def _yield_interval(row: Row) -> str:
    return f"{percent(row['yield_low'])} to {percent(row['yield_high'])}"
