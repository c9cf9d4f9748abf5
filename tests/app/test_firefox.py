"""A smoke test in the system's Firefox, which is driven through its Marionette protocol."""

import json
import shutil
import socket
import subprocess
import time

import pytest

import topicgrove as tg

RENAME = """
const [done] = arguments;
const until = async (find) => {
  while (!find()) await new Promise((resolve) => setTimeout(resolve, 50));
  return find();
};
(async () => {
  await until(() => document.querySelector(".typical img")?.naturalWidth);
  document.querySelector(".actions button").click();
  const input = document.querySelector(".renaming");
  input.value = "From Firefox";
  input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  await until(() => document.querySelector("h1").textContent === "From Firefox");
  done(document.querySelectorAll(".members .card").length);
})();
"""


@pytest.fixture
def firefox(tmp_path):
    """Yields a function that sends one command, and returns its result."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox on the PATH")
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
    process = subprocess.Popen([program, "--headless", "--marionette", "--profile", profile])
    try:
        while not (port.exists() and port.read_text()):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
            stream = connection.makefile("rb")

            def receive():
                return json.loads(
                    stream.read(int(b"".join(iter(lambda: stream.read(1) or b":", b":"))))
                )

            def send(command, **parameters):
                message = json.dumps([0, 1, command, parameters]).encode()
                connection.sendall(b"%d:%s" % (len(message), message))
                _, _, error, result = receive()
                assert error is None, error
                return result

            receive()
            send("WebDriver:NewSession", timeouts={"script": 90_000})
            yield send
    finally:
        process.kill()
        process.wait()


def test_a_topic_is_shown_and_renamed(firefox, server, stored):
    firefox("WebDriver:Navigate", url=f"{server.address}#topic/1")
    n_cards = firefox("WebDriver:ExecuteAsyncScript", script=RENAME, args=[])["value"]
    topic = tg.load(stored).tree_[1]
    assert (topic.name, topic.size) == ("From Firefox", n_cards)
