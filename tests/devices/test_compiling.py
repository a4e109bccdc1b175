"""Where compiled loops are kept."""

import numba

from mark1.devices.compiling import Laws


def test_a_loop_is_kept_in_the_cache_folder(tmp_path, monkeypatch):
    def double(value):
        return 2 * value

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert Laws().compiled(double)(2) == 4
    assert list(tmp_path.rglob("*.nbi"))


def test_a_cache_folder_that_cannot_be_written_means_no_cache_anywhere(tmp_path, monkeypatch):
    def triple(value):
        return 3 * value

    (tmp_path / "file").touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "file/cache"))
    compiled = Laws().compiled(triple)
    assert compiled(2) == 6
    assert compiled.stats.cache_path is None
