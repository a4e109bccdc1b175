"""No output replaces its own command's input, or any file of a run or a study."""

import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

import mark1
from mark1 import InputError
from mark1.cards import build_deck, write_deck
from mark1.files import check_output

SHORT = {"training.trials": 20, "training.curve_cards": 0, "a_units.count": 16}
READINGS = "lux,ohms\n1,70000\n10,15000\n100,3000\n"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    mark1.run("e-vs-x", overrides=SHORT, probes="r[0].on", out=folder / "run")
    study = {"seeds": 1, "jobs": 1, "overrides": SHORT}
    mark1.compare("saturation", **study, out=folder / "compare")
    mark1.sweep("e-vs-x", {"pots.travel_s": [1, 2]}, **study, out=folder / "sweep")
    return folder


@pytest.fixture
def run(cli, stored):
    return shutil.copytree(stored / "run", Path("run"))


def test_every_file_that_a_run_or_a_study_wrote_is_refused(stored):
    released = [Path(__file__).parent / kind / "format-1" for kind in ("runs", "studies")]
    files = [file for folder in (stored, *released) for file in contents(folder)]
    assert len(files) > 30
    for file in files:
        with pytest.raises(InputError, match="is part of a"):
            check_output(file)


@pytest.mark.parametrize(
    "out",
    [
        "run/trials.csv",
        "run/snapshots/../inputs.npz",
        "run/Machine.NPZ",
        "run/snapshots/00000007.npz",
        "linked-folder/00000007.npz",
        "linked-file.npz",
    ],
)
def test_however_it_is_spelt(cli, run, out):
    Path("linked-folder").symlink_to("run/snapshots")
    Path("linked-file.npz").symlink_to("run/inputs.npz")
    before = contents(run)
    assert "is part of a run" in cli("trace", run, "--out", out).err
    with pytest.raises(InputError, match="is part of a run"):
        mark1.load(run).probes.save(out)
    assert contents(run) == before


def test_snapshots_that_were_moved_to_another_disk_are_still_the_runs(cli, run):
    (run / "snapshots").rename("elsewhere")
    (run / "snapshots").symlink_to("../elsewhere")
    assert "is part of a run" in cli("trace", run, "--out", "run/snapshots/0.npz").err


def test_tables_and_decks_keep_out_too(stored, run):
    with pytest.raises(InputError, match="is part of a run"):
        mark1.resume(stored / "sweep").runs.to_csv(run / "trials.csv")
    with pytest.raises(InputError, match="is part of a run"):
        write_deck(build_deck({"kind": "left-right"}), run / "inputs.npz")


def test_a_new_run_cannot_go_among_the_snapshots(cli, run):
    assert "is part of a run" in cli("run", "xor", "--out", "run/snapshots/00000007.npz").err


def test_a_users_own_files_in_a_run_may_be_written_again(cli, run):
    (run / "mine").mkdir()
    for out in ("run/probes.csv", "run/mine/trials.csv", "run/points.csv.vcd") * 2:
        assert cli("trace", run, "--out", out).status == 0


@pytest.mark.parametrize("link", [os.symlink, os.link, None])
def test_a_sheet_does_not_replace_one_of_its_cards(cli, link):
    for label, box in (("flat", (2, 8, 18, 12)), ("upright", (8, 2, 12, 18))):
        Path("deck", label).mkdir(parents=True)
        picture = Image.new("L", (20, 20))
        picture.paste(255, box)
        picture.save(f"deck/{label}/1.png")
    out = Path("deck/upright/../flat/1.png").absolute()
    if link:
        link(out, out := "sheet.png")
    before = contents("deck")
    assert "would replace the input" in cli("cards", "--cards", "deck", "--out", out).err
    with pytest.raises(InputError, match="would replace the input"):
        mark1.contact_sheet(cards="deck", out=out)
    assert contents("deck") == before


@pytest.mark.parametrize("outputs", [{"out": "a.toml"}, {"out": "b.toml", "figure": "a.png"}])
def test_a_fit_does_not_replace_its_readings(cli, outputs):
    name = Path([*outputs.values()][-1])
    name.write_text(READINGS)
    Path("cell.csv").symlink_to(name)
    with pytest.raises(InputError, match=r"would replace the input cell\.csv"):
        mark1.fit("cell.csv", **outputs)
    assert name.read_text() == READINGS
    assert not Path("b.toml").exists()


def test_what_an_earlier_call_read_may_be_replaced(cli):
    Path("cell.csv").write_text(READINGS)
    mark1.fit("cell.csv", out="cell.toml")
    mark1.show(overrides={"cells.part": "cell.toml"})
    Path("cell.csv").write_text(READINGS.replace("15000", "14000"))
    before = Path("cell.toml").read_text()
    mark1.fit("cell.csv", out="cell.toml")
    assert Path("cell.toml").read_text() != before
