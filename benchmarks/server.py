"""A `harpia serve` of a benchmark's own."""

import json
import os
import secrets
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.timing import HARPIA


@contextmanager
def serving(scratch: Path, backend: str = "local") -> Iterator[tuple[str, str]]:
    """Gives its address and a researcher's key."""
    with server_process(scratch, backend) as (_, url, key):
        yield url, key


@contextmanager
def server_process(
    scratch: Path, backend: str = "local", before: Callable[[], None] | None = None
) -> Iterator[tuple[int, str, str]]:
    """The same, after its process id. `before` runs in the new process."""
    key = secrets.token_hex(16)
    with subprocess.Popen(
        [HARPIA, "serve", "--port=0", "--json", f"--backend={backend}", f"--data={scratch / backend}-data"],
        cwd=scratch,
        env=os.environ | {"HARPIA_ADMIN_KEY": key},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        preexec_fn=before,
    ) as server:
        try:
            assert server.stdout
            yield server.pid, json.loads(b"".join(server.stdout.readline() for _ in range(3)))["url"], key
        finally:
            server.terminate()
