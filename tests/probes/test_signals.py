import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mark1 import InputError
from mark1.settings import load_scenario
from mark1.signals import select

MARK1 = load_scenario().settings


def names(*patterns, machine=MARK1):
    return [signal.name for signal in select(patterns, machine)]


def test_stars_and_slices_select_many_and_nothing_twice():
    assert names("cell[1:3, 19].LUX") == ["cell[1,19].lux", "cell[2,19].lux"]
    assert names("r[::4].on", "r[0].*") == ["r[0].on", "r[4].on", "r[0].volts", "r[0].meter"]
    assert names("a[510:].on") == ["a[510].on", "a[511].on"]
    assert len(names("pot[*].position")) == len(names("pot[*,*].motor")) == 512 * 8


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("r[3].volt", "Did you mean r[3].volts"),
        ("cells[2,5].ohms", "Did you mean cell[2,5].ohms"),
        ("cell[2,5].resistance", "cell[2,5].lux, cell[2,5].ohms"),
        ("r0.volts", "Did you mean r[0].volts"),
        ("bus", "r[N].volts"),
        ("cell[20,0].lux", "from cell[0,0].lux to cell[19,19].lux"),
        ("cell[7].lux", "Write cell[ROW,COL].lux"),
        ("r.volts", "Write r[N].volts"),
        ("a[-1].on", "to a[511].on"),
        ("a[5:2].on", "no such part"),
        ("a[::0].on", "no such part"),
        ("operator[0].phase", "Write operator.phase"),
        (7, "is not a signal"),
    ],
)
def test_a_wrong_name_gets_the_near_ones(name, hint):
    with pytest.raises(InputError) as refused:
        names(name)
    assert hint in str(refused.value)


def test_an_inner_signal_is_selected_only_by_its_own_name():
    assert names("s[0].*", "a[0].*") == [
        *("s[0].volts", "s[0].level", "s[0].on"),
        *("a[0].volts", "a[0].on"),
    ]
    assert names("a[0:2].coil") == ["a[0].coil", "a[1].coil"]


def test_a_machine_with_no_a_layer_has_its_pots_on_the_cells():
    direct = load_scenario(model="direct", overrides={"controls.bias": True}).settings
    assert len(names("pot[*,0].position", machine=direct)) == 401
    with pytest.raises(InputError, match="has no A-units"):
        names("a[0].on", machine=direct)


def test_too_many_signals_are_refused_by_their_count():
    keys = {"a_units.count": 20_000, "plugboard.max_cords_per_s_unit": 1000}
    with pytest.raises(InputError, match="160,000"):
        names("pot[*].motor", machine=load_scenario(overrides=keys).settings)


PIECES = [*"[],:*.-0 ٣²", "19", "9" * 30, "cell", "r", "pot", "on", "lux", "operator", "phase"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=20))
def test_any_text_selects_signals_or_is_refused(text):
    for name in (text, f"cell[{text}].lux", f"r[{text}].*"):
        try:
            chosen = names(name)
        except InputError:
            continue
        assert chosen
        assert names(*chosen) == chosen
