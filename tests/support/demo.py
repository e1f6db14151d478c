"""A real `harpia demo`, or another command that serves."""

import json
import subprocess
from contextlib import contextmanager

import httpx2

from tests.support.command import HARPIA


@contextmanager
def running(*arguments, program=HARPIA, **options):
    """Gives what a serving command prints with --json, and then stops it politely."""
    command = [*program, *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            lines = ""
            while not lines.endswith("\n}\n"):
                line = process.stdout.readline()
                assert line, "it ended before it served"
                lines += line
            yield json.loads(lines)
        finally:
            process.terminate()


def api_of(demo):
    return httpx2.Client(
        base_url=f"{demo['url']}/api/v1", headers={"Authorization": f"Bearer {demo['key']}"}, timeout=60
    )
