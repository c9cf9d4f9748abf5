"""Run the real `topicgrove open` on loopback, and send it requests."""

import json
import subprocess
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit


class Server:
    def __init__(self, *arguments):
        command = [sys.executable, "-m", "topicgrove", "open", *map(str, arguments), "--no-browser"]
        self.process = subprocess.Popen(
            [*command, "--port", "0"], stdout=subprocess.PIPE, text=True
        )
        self.address = self.process.stdout.readline().strip()
        self.parts = urlsplit(self.address)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def request(self, path, body=None, headers=None):
        """Return the status, the headers and the body. A path without a slash follows the token."""
        connection = HTTPConnection(self.parts.netloc, timeout=120)
        whole = path if path.startswith("/") else self.parts.path + path
        connection.request("GET" if body is None else "POST", whole, body, headers or {})
        with connection.getresponse() as response:
            found = response.status, response.headers, response.read()
        connection.close()
        return found

    def get(self, name, /, **params):
        return self._json(self.request(f"api/{name}?{urlencode(params)}"))

    def post(self, name, /, **given):
        return self._json(self.request(f"api/{name}", json.dumps(given)))

    def ids(self, **listing):
        return self.get("ids", count=1000, **listing)

    def finish(self):
        """Wait for the fit or the sync, and return the last status."""
        deadline = time.monotonic() + 300
        while (status := self.get("status"))["task"]:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        return status

    @staticmethod
    def _json(answer):
        assert answer[0] == 200, answer[2]
        return json.loads(answer[2])
