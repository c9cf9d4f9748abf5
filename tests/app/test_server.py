import io
import json
import signal
import socket
from urllib.parse import urlencode

import psutil
import pytest
from library.photos import photo, stock
from photo_files import write
from PIL import Image

import topicgrove as tg
from topicgrove.app import worker


def test_only_the_owners_page_gets_in(server):
    rename = json.dumps({"edit": "rename", "topic": 1, "name": "Theirs"})
    port, own = server.parts.port, {"Origin": f"http://{server.parts.netloc}"}
    refused = [
        server.request("/"),
        server.request("/api/status"),
        server.request(f"/{'x' * 32}/api/thumbnail?id=large.jpg"),
        server.request("api/status", headers={"Host": f"photos.example:{port}"}),
        server.request("api/edit", rename, {"Origin": "http://photos.example"}),
        server.request("api/edit", rename, {"Origin": f"http://127.0.0.1:{port + 1}"}),
        server.request("api/edit", rename, {"Origin": "null"}),
    ]
    assert [status for status, _, _ in refused] == [403] * len(refused)
    assert not any(server.parts.path.strip("/").encode() in body for _, _, body in refused)
    assert "Theirs" not in str(server.get("overview")["topics"])
    assert server.request("api/edit", rename, own)[0] == 200
    listening = psutil.Process(server.process.pid).net_connections()
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}


def test_files_go_by_id_and_only_as_pictures(server, stored):
    folder = stored.with_name("photos")

    def fetch(id, route="picture"):
        return server.request(f"api/{route}?{urlencode({'id': id})}")

    assert fetch("large.jpg")[2] == (folder / "large.jpg").read_bytes()
    for id in ("phone.heic", "raw.dng"):
        image = Image.open(io.BytesIO(fetch(id)[2]))
        assert (image.format, image.size) == ("JPEG", (320, 240))
    assert Image.open(io.BytesIO(fetch("large.jpg", "thumbnail")[2])).size == (400, 300)
    write(folder, {"sea/1.jpg": "<svg xmlns='http://www.w3.org/2000/svg'><script/></svg>"})
    for id in (str(folder / "large.jpg"), "../m.grove", "sea/../large.jpg", "sea/1.jpg"):
        assert fetch(id)[0] == 404
    assert server.request("../m.grove")[0] == server.request("offline/start.js")[0] == 404
    headers = fetch("large.jpg")[1]
    assert "sandbox" in headers["Content-Security-Policy"]
    assert headers["X-Content-Type-Options"] == "nosniff"


def test_bad_and_large_requests_are_refused(server):
    assert server.request("api/edit", b"", {"Content-Length": str(10**9)})[0] == 413
    for body in (
        b"[1",
        b"7",
        b'{"edit": "move", "ids": 3}',
        b'{"edit": "merge", "topic": [], "to": 1}',
    ):
        assert server.request("api/edit", body)[0] == 400
    assert server.request("api/example", b"no picture")[0] == 400
    for query in ("start=-1", "topic=999", "sort=best", "after=soon", "example=gone", "like=/etc"):
        assert server.request(f"api/items?{query}")[0] == 400


def test_filters_combine_and_are_counted(server):
    assert len(server.ids(tag="moss", after="2021-05-11")) == 18
    assert server.ids(label="fire", sort="newest")[0] == "fire/38.jpg"
    facets = server.get("facets", after="2022")
    assert facets["label"] == [["fire", 40]]
    assert facets["months"] == [["2020-05", 40], ["2021-05", 40], ["2022-05", 40]]


def test_an_acknowledged_edit_survives_a_kill_and_others_edits_are_not_undone(serve, stored, run):
    server = serve(stored)
    mine = server.post("edit", edit="rename", topic=1, name="Mine")
    version = server.get("status")["version"]
    assert run("rename", stored, 2, "By a command").status == 0
    assert server.get("status")["version"] != version
    assert server.request("api/edit", json.dumps(mine | {"edit": "undo"}))[0] == 400
    server.post("edit", edit="hide", topic=3)
    server.kill()
    names = {topic["id"]: topic["name"] for topic in serve(stored).get("overview")["topics"]}
    assert (names[1], names[2], 3 in names) == ("Mine", "By a command", False)


def test_a_step_makes_only_the_changes_that_it_listed(server, stored, tmp_path):
    step = {
        "step": "export",
        "ids": ["large.jpg"],
        "form": "copies",
        "folder": str(tmp_path / "out"),
    }
    plan = server.post("files", **step)
    assert (plan["total"], (tmp_path / "out").exists()) == (1, False)
    other = step | {"ids": ["small.jpg"], "digest": plan["digest"]}
    assert server.request("api/files", json.dumps(other))[0] == 400
    server.post("files", **step, digest=plan["digest"])
    assert [path.name for path in (tmp_path / "out").glob("*/*.jpg")] == ["large.jpg"]
    later = server.post("files", **step | {"ids": ["sea/1.jpg"]})
    assert [action for action, _, _ in later["changes"]] == ["copy"]


def test_decisions_follow_moved_photos_and_edits_of_another_fit_are_refused(server, stored):
    server.finish()
    fit = server.get("overview")["fit"]
    keys = server.post("decide", queue="tags", decision=True)
    assert any("wood/" in key for key in keys)
    (stored.parent / "photos/wood").rename(stored.parent / "photos/forest")
    server.post("sync")
    server.finish()
    assert server.get("queue", queue="tags")["accepted"] == len(keys)
    assert server.ids(query="Forest/12.jpg") == ["forest/12.jpg"]
    server.post("edit", edit="rename", topic=1, name="Mine", fit=fit)
    tg.HSymCorrLDA(depth=2, max_iter=2).fit(tg.load(stored).items_).save(stored)
    stale = {"edit": "rename", "topic": 1, "name": "Lost", "fit": fit}
    assert server.request("api/edit", json.dumps(stale))[0] == 400


def test_a_folder_is_fitted_the_first_time_and_synced_afterwards(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("TOPICGROVE_DATA_DIR", str(tmp_path / "data"))
    folder = stock(tmp_path / "photos", numbers=range(4))
    server = serve(folder, "--features", "color")
    assert server.request("")[0] == 200
    assert server.finish()["error"] is None
    server.post("edit", edit="rename", topic=1, name="Mine")
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(30) == 0
    write(folder, {"new.jpg": photo("sea", 50)})
    serve(folder).finish()
    [path] = (tmp_path / "data").glob("*.grove")
    assert (len((model := tg.load(path)).items_), model.tree_[1].name) == (13, "Mine")


def test_a_large_folder_is_shown_in_stages_and_goes_on_after_a_stop(tmp_path, monkeypatch):
    folder, path, sizes = stock(tmp_path / "photos"), tmp_path / "m.grove", []
    monkeypatch.setattr(worker, "_FIRST_STAGE", 12)
    fit = tg.HSymCorrLDA.fit

    def stopping_once(model, items):
        sizes.append(len(items))
        if len(sizes) == 2:
            raise KeyboardInterrupt
        return fit(model.set_params(n_chains=1, max_iter=2, depth=2), items)

    monkeypatch.setattr(tg.HSymCorrLDA, "fit", stopping_once)
    work = worker.Worker(str(path), str(folder), ["color"], io.StringIO())
    with pytest.raises(KeyboardInterrupt):
        work.run()
    with tg.editing(path) as model:
        model.move(model.items_.ids[:2], model.new_topic("Mine"))
    work.run()
    assert sizes == [12, 30, 30]
    assert [topic.size for topic in tg.load(path).tree_ if topic.name == "Mine"] == [2]


def test_a_source_that_cannot_be_read_is_reported(serve, tmp_path, run):
    assert run("open", tmp_path / "absent").status == 2
    (tmp_path / "empty").mkdir()
    assert run("open", tmp_path / "empty").status == 2
    write(tmp_path, {"t.csv": "unknown\n1\n2"})
    assert "t.csv" in serve(tmp_path / "t.csv").finish()["error"]


def test_a_taken_port_is_refused(stored, run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("open", stored, "--port", taken.getsockname()[1])
    assert (done.status, done.out) == (2, "")
