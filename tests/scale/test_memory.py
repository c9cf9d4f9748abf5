"""What surrounds the sweeps copies no large array, and gives the same result in blocks."""

import errno
import io
import tracemalloc
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pytest
from scipy.sparse import csr_array

import topicgrove as tg
from topicgrove.data.replay import Outline
from topicgrove.data.taxonomy import Taxonomy
from topicgrove.errors import InputError
from topicgrove.features.fitting import fit_features
from topicgrove.models.checks import check_bags, chosen_pivot
from topicgrove.models.naming import names, trees
from topicgrove.models.tree import posterior, settings, simulate
from topicgrove.models.tree.gaussian import choose_gaussian_prior
from topicgrove.models.tree.leaves import DirichletPrior
from topicgrove.models.tree.state import Sample
from topicgrove.numerics import blocks
from topicgrove.readers.memory import as_collection
from topicgrove.storage import container
from topicgrove.storage.collection import collection_state, fingerprint

N_ITEMS, LENGTH = 2000, 400
N_TOKENS = N_ITEMS * LENGTH


def plant(n_items):
    return simulate.simulate(n_items, (3, 2), {"words": simulate.ModeShape(1000, LENGTH)}, beta=1)


def peak(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def shrink_blocks(monkeypatch):
    """They are then as small a part of these items as they are of a million."""
    monkeypatch.setattr(blocks, "BLOCK", 2**13)
    monkeypatch.setattr(posterior, "BATCH_CELLS", 2**8)
    monkeypatch.setattr(simulate, "BLOCK_TOKENS", 2**13)


def posterior_with(items, paths):
    base = settings.base_measure(items.modes["words"].counts).astype(np.float32)
    levels = np.random.default_rng(0).integers(3, size=N_TOKENS, dtype=np.uint8)
    vector_priors = {
        name: choose_gaussian_prior(mode.vectors, paths, None, 0)
        for name, mode in items.vector_modes.items()
    }
    return posterior.TreePosterior(
        items,
        {"words": DirichletPrior(base, 50, 0.01)},
        vector_priors,
        [Sample(paths, levels)],
        paths,
    )


def mapped(path, array):
    np.save(path, array)
    return np.load(path, mmap_mode="r")


@pytest.fixture(scope="module")
def planted():
    counts, paths, _ = plant(N_ITEMS)
    return as_collection(counts), paths.astype(np.int32)


@pytest.mark.parametrize(
    "stage",
    [
        lambda items, counts, paths: as_collection({"words": counts}),
        lambda items, counts, paths: as_collection(items),
        lambda items, counts, paths: fit_features(items, seed=0, n_jobs=1),
        lambda items, counts, paths: check_bags("X", {"words": counts}),
        lambda items, counts, paths: chosen_pivot("auto", {"words": counts}),
        lambda items, counts, paths: settings.choose_weight(counts),
        lambda items, counts, paths: settings.choose_mass(counts, paths[:, -1]),
        lambda items, counts, paths: names.name_topics(
            items, Taxonomy.from_paths(paths), np.ones(N_ITEMS)
        ),
        lambda items, counts, paths: trees.describe(
            items, Outline(Taxonomy.from_paths(paths).parents, list("abcdefghij"), paths[:, -1])
        ),
        lambda items, counts, paths: collection_state(items),
        lambda items, counts, paths: fingerprint(items),
    ],
)
def test_a_stage_takes_less_than_a_copy_of_the_counts(stage, planted, monkeypatch):
    shrink_blocks(monkeypatch)
    items, paths = planted
    counts = items.modes["words"].counts
    stage(items, counts, paths)  # The first call also imports modules and loads the concepts.
    assert peak(lambda: stage(items, counts, paths)) < counts.data.nbytes / 2


def test_counting_and_reading_leaves_take_under_two_bytes_a_token(planted, monkeypatch):
    shrink_blocks(monkeypatch)
    model = posterior_with(*planted)
    assert peak(lambda: model.likeliest(model.items)) < 2 * N_TOKENS


def test_a_simulation_takes_little_more_than_its_result(monkeypatch):
    shrink_blocks(monkeypatch)
    assert peak(lambda: plant(N_ITEMS)) < 10 * N_TOKENS


def test_blocks_change_no_result(planted, monkeypatch):
    words, paths = planted
    vectors = simulate.simulate_vectors(paths, 12, (0.3, 0.3))
    items = as_collection({"words": words.modes["words"].counts, "points": vectors})

    def results():
        found, chances = posterior_with(items, paths).likeliest(items)
        return found.tolist(), trees.words_by_topic(items, Taxonomy.from_paths(paths)), chances

    *whole, chances = results()
    shrink_blocks(monkeypatch)
    *in_blocks, block_chances = results()
    assert in_blocks == whole
    assert np.allclose(block_chances, chances, atol=1e-5)


def test_the_kept_logs_are_those_of_an_item_alone(planted):
    model = posterior_with(*planted)
    together, alone = model.likeliest(model.items), model.likeliest(model.items.take([7]), top=2)
    assert np.array_equal(alone[0][0, 0], together[0][7, 0])
    assert alone[1][0, 0] == together[1][7, 0]


def test_mapped_arrays_are_fitted_where_they_lie(tmp_path):
    counts, paths, _ = plant(60)
    vectors = simulate.simulate_vectors(paths, 8, (4, 4)).astype(np.float32)
    parts = {name: getattr(counts["words"], name) for name in ("data", "indices", "indptr")}
    data, indices, indptr = (mapped(tmp_path / f"{name}.npy", part) for name, part in parts.items())
    X = {
        "words": csr_array((data, indices, indptr), counts["words"].shape),
        "points": mapped(tmp_path / "points.npy", vectors),
    }
    model = tg.HLDA(depth=3, n_chains=1, max_iter=1, n_jobs=1).fit(X)
    modes = model.items_.modes
    assert np.shares_memory(modes["words"].counts.data, data)
    assert np.shares_memory(modes["words"].counts.indices, indices)
    assert np.shares_memory(modes["points"].vectors, X["points"])
    model.save(tmp_path / "model.grove")
    assert np.array_equal(tg.load(tmp_path / "model.grove").transform(X), model.transform(X))


def test_a_file_of_vectors_is_not_copied(tmp_path, monkeypatch):
    shrink_blocks(monkeypatch)
    vectors = np.random.default_rng(0).standard_normal((500, 2000), np.float32)
    np.save(tmp_path / "x.npy", vectors)
    (tmp_path / "items.csv").write_text("tags\n" + "sky\n" * len(vectors))

    def work():
        items = tg.read(tmp_path / "items.csv", embedding=tmp_path / "x.npy")
        collection_state(as_collection(items))
        as_collection({"points": vectors})

    work()  # Its imports take memory too.
    assert peak(work) < vectors.nbytes / 2


@pytest.mark.parametrize(("part", "value"), [("indices", 3), ("indices", -1), ("data", -1)])
def test_a_matrix_that_was_spoiled_after_scipy_checked_it_is_refused(part, value):
    counts = csr_array(np.eye(3, dtype=np.int32))
    assert counts.has_canonical_format
    getattr(counts, part)[1] = value
    with pytest.raises(InputError):
        as_collection(counts)


def test_a_stale_flag_does_not_hide_a_repeated_word():
    counts = csr_array(np.int32([[1, 2]]))
    assert counts.has_canonical_format
    counts.indices[1] = 0
    assert as_collection(counts).modes["words"].counts.data.tolist() == [3]
    assert counts.data.tolist() == [1, 2]


@pytest.mark.parametrize("compress", [True, False])
def test_arrays_are_written_and_read_as_streams(compress, tmp_path):
    path, array = tmp_path / "model.grove", np.zeros(10**7, np.int32)
    writing = peak(lambda: container.write_grove(path, {"a": array}, compress=compress))
    assert writing < array.nbytes  # NumPy writes 16 MiB at a time, and holds it twice.
    assert peak(lambda: container.read_grove(path)) < 1.2 * array.nbytes
    container.write_grove(path, {"a": array[:1000]}, compress=compress)
    with ZipFile(path) as archive:
        assert archive.infolist()[1].compress_type == (ZIP_DEFLATED if compress else ZIP_STORED)


def test_a_member_past_the_limit_of_plain_zip_is_saved(tmp_path, monkeypatch):
    scale = 10**6
    monkeypatch.setattr("zipfile.ZIP64_LIMIT", 2**31 // scale)
    monkeypatch.setattr(container, "MAPPED_BYTES", 1000)
    array = np.arange(5000)
    container.write_grove(tmp_path / "model.grove", {"a": array})
    loaded = container.read_grove(tmp_path / "model.grove").array("a", array.dtype, array.shape)
    assert np.array_equal(loaded, array)


@pytest.mark.parametrize("room", [0, 100, 5000, -10])
def test_a_full_disk_leaves_the_last_good_file(room, tmp_path, monkeypatch):
    path, state = tmp_path / "model.grove", {"a": np.random.default_rng(0).random(2000)}
    container.write_grove(path, state)
    good = path.read_bytes()

    class Full(io.FileIO):
        def write(self, content):
            if self.tell() + len(content) > room % len(good):
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", lambda path, mode: Full(path, mode))
        with pytest.raises(OSError, match="No space left"):
            container.write_grove(path, state | {"b": 1})
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], good)
