"""A collection on disk, with the sizes at which that begins turned down."""

import numpy as np
import pyarrow as pa
import pytest
from pyarrow.parquet import write_table
from sklearn.metrics import adjusted_mutual_info_score as ami

import topicgrove as tg
from topicgrove.data.packed import PackedTexts, RowsById
from topicgrove.models.tree import passes, start
from topicgrove.numerics import scratch
from topicgrove.numerics.stored import Stored
from topicgrove.queries import index, shortlist
from topicgrove.readers import parts
from topicgrove.training.folding import tree_sum

N_ITEMS, WORDS = 3000, ["ant", "bee", "cat", "dog", "eel", "fox"]
LEAVES = np.random.default_rng(0).integers(len(WORDS), size=N_ITEMS)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for module, name, value in [
        (scratch, "LARGE_ITEMS", 1000),
        (parts, "PART_ROWS", 400),
        (passes, "FEWEST_WITH_VECTORS", 600),
        (passes, "BLOCK_ITEMS", 256),
        (index, "REFERENCE_ITEMS", 700),
        (shortlist, "CANDIDATES", 700),
    ]:
        monkeypatch.setattr(module, name, value)


@pytest.fixture
def folder(tmp_path):
    """Item 7 has the wrong label. Only the last shard has the tag "late"."""
    random = np.random.default_rng(1)
    vectors = 2 * random.normal(size=(6, 40))[LEAVES] + random.normal(size=(N_ITEMS, 40))
    labels = [WORDS[(leaf + (row == 7)) % 6] for row, leaf in enumerate(LEAVES)]
    for shard, rows in enumerate(np.split(np.arange(N_ITEMS), 3)):
        np.save(tmp_path / f"v{shard}.npy", vectors[rows].astype(np.float16))
        columns = {
            "id": [f"é{row}" for row in rows],
            "tags": [[WORDS[LEAVES[row]], *["late"] * int(row >= 2990)] for row in rows],
            "label": [labels[row] for row in rows],
        }
        write_table(pa.table(columns), tmp_path / f"part{shard}.parquet")
    return tmp_path


def read(folder, **options):
    return tg.read(folder / "part*.parquet", embedding={"v": folder / "v*.npy"}, **options)


def test_reading_in_parts_gives_the_same_items(folder, monkeypatch):
    ours, some = read(folder), read(folder, where={"label": "cat"})
    assert isinstance(ours.ids, PackedTexts)
    assert ours.modes["v"].vectors.dtype == np.float16
    monkeypatch.setattr(scratch, "LARGE_ITEMS", 10**6)
    for ours, whole in [(ours, read(folder)), (some, read(folder, where={"label": "cat"}))]:  # noqa: B020
        assert (ours.ids, ours.labels) == (whole.ids, whole.labels)
        assert ours.modes["tags"].vocabulary == whole.modes["tags"].vocabulary
        assert (ours.modes["tags"].counts != whole.modes["tags"].counts).nnz == 0
        assert np.array_equal(ours.modes["v"].vectors, whole.modes["v"].vectors)


def test_a_large_tree_finds_the_leaves_on_any_threads_and_answers_from_its_file(folder):
    alone, model = (tg.HSymCorrLDA(depth=3, n_jobs=n).fit(read(folder)) for n in (1, 2))
    assert np.array_equal(alone.paths_, model.paths_)
    assert ami(LEAVES, model.paths_[:, -1]) > 0.9
    model.save(folder / "m.grove")
    model = tg.load(folder / "m.grove")

    def rows(results):
        return [int(each.id[1:]) for each in results]

    assert set(LEAVES[rows(model.search("dog"))]) == {WORDS.index("dog")}
    assert set(rows(model.search("late", top=10, collapse=False))) == set(range(2990, 3000))
    assert set(LEAVES[rows(model.search(like="é2500"))]) == {LEAVES[2500]}
    assert np.bincount(LEAVES[rows(model.sample(60))]).min() >= 5
    assert "é7" in [each.id for each in model.audit()]


def test_commands_and_edits_work_on_a_large_tree(folder, run):
    path = folder / "m.grove"
    run("fit", folder / "part*.parquet", "--embedding", f"v={folder}/v*.npy", "-o", path)
    model = tg.load(path)
    target = int(model.paths_[np.flatnonzero(LEAVES[0] != LEAVES)[0], -1])
    run("edit", path, "move", "é0", "--to", target)
    assert "é0" in [each.id for each in tg.load(path).list_items(target)]
    copy = {"v": np.float32(model.items_.modes["v"].vectors[:1])}
    assert tg.load(path).place(copy)[0].path[-1] == target
    assert len(run("search", path, "cat", "--top", 3, "--json").out.splitlines()) == 3
    assert run("duplicates", path).status == 0
    assert run("report", path, "-o", folder / "page.html").status == 0


def test_workers_give_the_same_tree(folder):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        spread = tg.HSymCorrLDA(depth=3).fit(read(folder), scheduler=client)
    assert np.array_equal(spread.paths_, tg.HSymCorrLDA(depth=3).fit(read(folder)).paths_)


def test_a_worker_can_read_any_rows_from_the_shards_themselves(folder):
    vectors = read(folder).modes["v"].vectors
    stored = Stored.of(vectors[990:2010])
    assert [piece.path for piece in stored.pieces] == [str(folder / f"v{n}.npy") for n in range(3)]
    assert np.array_equal(stored.read(), vectors[990:2010])
    np.save(folder / "v1.npy", np.full((1000, 40), np.nan, np.float16))
    assert Stored.of(read(folder).modes["v"].vectors[:10]) is None


def test_many_leaves_are_found_in_two_steps(monkeypatch):
    monkeypatch.setattr(start, "_WARD_LEAVES", 20)
    monkeypatch.setattr(start, "_WARD_ITEMS", 500)
    random, leaves = np.random.default_rng(0), np.arange(N_ITEMS) % 48
    centres = 2 * random.normal(size=(6, 30)).repeat(8, axis=0) + random.normal(size=(48, 30))
    points = np.float32(centres[leaves] + 0.3 * random.normal(size=(N_ITEMS, 30)))
    assert ami(leaves, start.find_leaves([points], 48, 0, 0).leaves) > 0.9


def test_more_tokens_than_an_int32_counts_are_read():
    counts = tg.read(counts={"w": np.full((300, 1), 10**7)}).modes["w"].counts
    assert counts.data.sum(dtype=np.int64) == 3 * 10**9


def test_packed_texts_behave_as_a_tuple():
    texts = ("a", None, "caf\udce9", "日本", "a")
    packed = PackedTexts.of(texts)
    assert (tuple(packed), packed[-2], packed[1:3]) == (texts, "日本", texts[1:3])
    assert RowsById(packed).has_repeats()
    assert RowsById(packed[:4])["日本"] == 3


@pytest.mark.parametrize("n_parts", [1, 8, 9, 64, 75])
def test_a_tree_sum_keeps_the_order(n_parts):
    total = tree_sum(([at] for at in range(n_parts)), lambda *lists: sum(lists, []))  # noqa: RUF017
    assert total == list(range(n_parts))


def test_a_separator_that_only_a_later_shard_shows_counts_for_all(tmp_path):
    for shard, tags in enumerate(["new york", "new york;old town"]):
        write_table(pa.table({"tags": [tags] * 600}), tmp_path / f"part{shard}.parquet")
    items = tg.read(tmp_path / "part*.parquet")
    assert isinstance(items.ids, PackedTexts)
    assert set(items.modes["tags"].vocabulary) == {"new york", "old town"}
