"""A real `harpia serve` on loopback."""

import json
import os
import signal
import subprocess
import time
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from tempfile import mkdtemp

import httpx2
import pytest
from click.testing import CliRunner

from harpia.cli import main
from tests.support.command import HARPIA, harpia

ADMIN_KEY = "an-admin-key-for-tests"
BACKENDS = ["local", "moto"]
_CERTIFICATES = httpx2.create_ssl_context()  # slow to load for each client


def eventually(probe, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Served:
    def __init__(self, folder, settings="", backend="local", env=None):
        self.folder, self.backend, self.env = folder, backend, env or {}
        self.data, self.log, self.config = folder / "data", folder / "log", folder / "harpia.toml"
        self.config.write_text(settings, encoding="utf-8")
        self.port, self.process = 0, None

    def start(self, **options):
        command = ["serve", f"--port={self.port}", f"--backend={self.backend}", "--log-requests", "--json"]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*HARPIA, *command, f"--data={self.data}", f"--config={self.config}"],
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | {"HARPIA_ADMIN_KEY": ADMIN_KEY} | self.env,
                start_new_session=True,
                **options,
            )
        printed = b"".join(self.process.stdout.readline() for _ in range(3))
        assert printed, self.log.read_text()
        self.url = json.loads(printed)["url"]
        self.port = httpx2.URL(self.url).port
        return self

    def kill(self):
        """The server and its workers, with no warning."""
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.kill()

    def command(self, *arguments):
        """A `harpia` command on this server's store."""
        return harpia(*arguments, f"--data={self.data}", f"--config={self.config}")

    def new_key(self, name, *options):
        """The command, without the cost of a new process."""
        arguments = ["keys", "create", name, *options, f"--data={self.data}", f"--config={self.config}"]
        done = CliRunner().invoke(main.command, arguments, catch_exceptions=False)
        assert done.exit_code == 0, done.stderr
        return done.stdout.strip()

    def client(self, key=ADMIN_KEY):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx2.Client(
            base_url=self.url, headers=headers, timeout=60, follow_redirects=True, verify=_CERTIFICATES
        )


def finished(client, run_id):
    def ended():
        run = client.get(f"/api/v1/runs/{run_id}").raise_for_status().json()
        return run if run["status"] not in ("queued", "running") else None

    return eventually(ended)


SETTINGS = """
[[providers]]
name = "echo"
class = "EchoAnswerProvider"

[[providers]]
name = "constant"
class = "ConstantAnswerProvider"
settings = { message = "Sempre o mesmo." }
"""


_running = ExitStack()


@cache
def _shared(folder, backend):
    return _running.enter_context(Served(Path(mkdtemp(dir=folder)), SETTINGS, backend))


def stop_shared_servers():
    _running.close()
    _shared.cache_clear()


@pytest.fixture(scope="session")
def shared_servers(tmp_path_factory):
    """They outlive a module. As fixtures with parameters, they would restart at every change of back end."""
    yield partial(_shared, tmp_path_factory.mktemp("servers"))
    stop_shared_servers()


@pytest.fixture(scope="module", params=BACKENDS)
def server(request, shared_servers):
    """One shared server for each back end. A test that counts things makes its own key."""
    return shared_servers(request.param)
