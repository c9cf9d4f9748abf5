import os
from dataclasses import replace

import pytest
from features.samples import dense, photos, stripes

from topicgrove import InputError
from topicgrove.features.fitting import fit_features
from topicgrove.storage.cache import DiskCache


def fit(collection):
    return dense(fit_features(collection, seed=0, n_jobs=2)[1])


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_a_second_fit_decodes_nothing_and_gives_the_same(tmp_path, decoded):
    collection = photos(tmp_path, 4)
    assert fit(collection) == fit(collection)
    assert len(decoded) == 4


def test_entries_follow_content_and_settings(tmp_path, decoded):
    collection = photos(tmp_path, 3)
    fit(collection)
    decoded.clear()
    (tmp_path / "0.png").rename(tmp_path / "moved.png")
    stripes(9).save(tmp_path / "1.png")
    collection = replace(collection, pictures=("moved.png", "1.png", "2.png"))
    fit(collection)
    assert decoded == [str(tmp_path / "1.png")]
    for change in {"grid": 12}, {"scale": 20}:
        changed = replace(collection, options=collection.options.updated(**change))
        assert fit(changed) == fit(replace(changed, cache=False))


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-6], lambda b: b[:4] + b[:3:-1]])
def test_a_damaged_entry_is_computed_again(tmp_path, cache_folder, decoded, damage):
    collection = photos(tmp_path, 2)
    first = fit(collection)
    for path in files(cache_folder):
        path.write_bytes(damage(path.read_bytes()))
    assert fit(collection) == fit(collection) == first
    assert len(decoded) == 4


def test_an_unwritable_cache_changes_nothing(tmp_path, monkeypatch):
    collection = photos(tmp_path, 2)
    first = fit(collection)
    monkeypatch.setenv("TOPICGROVE_CACHE_DIR", str(tmp_path / "0.png"))
    assert fit(collection) == first


def test_both_off_switches_work(tmp_path, cache_folder, monkeypatch):
    collection = photos(tmp_path, 2)
    fit(replace(collection, cache=False))
    monkeypatch.setenv("TOPICGROVE_CACHE_MB", "0")
    fit(collection)
    assert not list(cache_folder.iterdir())


def test_a_fit_respects_the_cap(tmp_path, cache_folder, monkeypatch):
    monkeypatch.setenv("TOPICGROVE_CACHE_MB", "0.1")
    fit(photos(tmp_path, 12))
    assert 0 < sum(path.stat().st_size for path in files(cache_folder)) <= 100_000


@pytest.mark.parametrize("text", ["lots", "-1", "nan", "inf"])
def test_a_bad_cap_is_named(monkeypatch, text):
    monkeypatch.setenv("TOPICGROVE_CACHE_MB", text)
    with pytest.raises(InputError, match="TOPICGROVE_CACHE_MB"):
        DiskCache.from_environment()


def test_the_least_recently_used_goes_and_other_files_stay(tmp_path):
    cache = DiskCache(tmp_path, max_bytes=2 * 4096)
    oldest, older, new = "a" * 64, "b" * 64, "c" * 64
    cache.put(oldest, b"1")
    cache.put(older, b"2")
    for time, path in enumerate(files(tmp_path)):
        os.utime(path, (time, time))
    (tmp_path / "notes.txt").write_bytes(bytes(20_000))
    cache.get(oldest)
    cache.put(new, b"3")
    assert [cache.get(key) for key in (oldest, older, new)] == [b"1", None, b"3"]
    assert (tmp_path / "notes.txt").exists()
