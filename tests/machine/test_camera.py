import numpy as np
import pytest
from scipy import ndimage

from mark1.machine import Machine
from mark1.plugboard import random_plugboard
from mark1.settings import load_scenario

WHITE = np.full((20, 20), 255, np.uint8)


def light(picture, *effects, shift=(0.0, 0.0), time_s=0.0, **values):
    overrides = {f"effects.{name}": True for name in effects}
    overrides |= {key.replace("__", "."): value for key, value in values.items()}
    settings = load_scenario(model="ideal", overrides=overrides).settings
    machine = Machine(settings, random_plugboard(settings, 0), 0, 1, now=round(time_s * 1e6))
    machine.insert_card(picture, shift)
    return machine.camera


def test_a_white_card_gives_the_camera_equations_light():
    # ISO 12232: E = (pi / 4) T L / (N^2 (1 + m)^2), with L = 2000 lx * 0.8 / pi.
    expected = np.pi / 4 * 0.9 * (2000 * 0.8 / np.pi) / (4.5**2 * 1.25**2)
    assert light(WHITE).lux == pytest.approx(expected)
    assert light(WHITE, lamps__volts=57.5).lux == pytest.approx(expected * 0.5**3.4)


def test_the_corners_get_cos4_of_the_centre():
    angle = np.arctan(np.tan(np.radians(15)) * 19 / 20)
    assert light(WHITE, "falloff").lux[0] / light(WHITE).lux[0] == pytest.approx(np.cos(angle) ** 4)


def test_cells_are_numbered_by_what_they_see():
    card = np.zeros((20, 20), np.uint8)
    card[2, 5] = 255
    camera = light(card)
    assert camera.lux.argmax() == 2 * 20 + 5


@pytest.mark.parametrize(
    ("blur", "shift"), [(0.2, (0.05, -0.1)), (1.3, (-2.4, 0.75)), (0, (0.3, 1))]
)
def test_blur_and_misplacement_agree_with_filtering_a_fine_image(blur, shift):
    card = (np.random.default_rng(0).random((20, 20)) < 0.4).astype(np.uint8)
    fine = np.kron(np.pad(card, 8), np.ones((20, 20)))
    fine = np.roll(fine, np.rint(np.multiply(shift, 20)).astype(int), (0, 1))
    fine = ndimage.gaussian_filter(fine, blur * 20)
    expected = fine.reshape(36, 20, 36, 20).mean((1, 3))[8:-8, 8:-8]
    lux = light(255 * card, "blur", shift=shift, camera__blur_cells=blur).lux
    level = (lux / light(WHITE).lux * 0.8 - 0.05) / 0.75
    # The fine grid itself is good to a few parts in a thousand.
    assert level == pytest.approx(expected.ravel(), abs=0.003)


def test_glare_moves_light_from_the_figure_to_the_ground_and_keeps_the_total():
    card = WHITE * np.tri(20, dtype=np.uint8)
    clear, veiled = light(card).lux, light(card, "glare").lux
    assert veiled.sum() == pytest.approx(clear.sum())
    assert np.ptp(veiled) == pytest.approx(0.98 * np.ptp(clear))


def test_the_light_follows_the_mains():
    lux = [light(WHITE, "mains_drift", time_s=float(t)).lux[0] for t in range(0, 600, 20)]
    assert max(lux) / min(lux) == pytest.approx((1.01 / 0.99) ** 3.4, rel=1e-3)
