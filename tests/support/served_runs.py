"""Tasks to submit, and checks on a server's replies."""

import json
import random
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import httpx2

from tests.support.command import harpia

RESULT_FILES = ("instances.json", "aggregate.json")
SMALL_TASK = {"name": "small", "instances": [["a", "", "o mar", "o mar"]], "metrics": ["exact_match"]}
_WORDS = ["o", "mar", "rio", "céu", "azul", "não", "pão", "corre", "longe", "海", "नदी"]


def varied_task(size, metrics=("exact_match",), seed=1):
    """With groups, two samples for each instance, and some missing answers."""
    chance = random.Random(seed)

    def text():
        return " ".join(chance.choices(_WORDS, k=chance.randint(1, 4)))

    instances = [
        {
            "id": str(number),
            "expected-output": [text()],
            "actual-output": [text(), text()] if number % 17 else None,
            "language": chance.choice(["pt", "es"]),
            "metadata": {"topic": chance.choice(["água", "terra", "ar"])},
        }
        for number in range(size)
    ]
    return json.dumps({"name": "varied", "instances": instances, "metrics": list(metrics)}).encode()


def command_line_files(folder, content, *options, **how):
    (folder / "task.json").write_bytes(content)
    done = harpia("lab", "run", folder / "task.json", "--out", folder / "out", "--jobs=1", *options, **how)
    assert done.returncode == 0, done.stderr
    return [(folder / "out" / name).read_bytes() for name in RESULT_FILES]


def served_files(client, run_id):
    return [client.get(f"/api/v1/runs/{run_id}/{name}").raise_for_status().content for name in RESULT_FILES]


def submit(client, content=None, **options):
    reply = client.post("/api/v1/runs", content=content or json.dumps(SMALL_TASK), **options)
    assert reply.status_code == 202, reply.text
    return reply.json()["id"]


def start_upload(client, size, filename="task.json"):
    """The upload's id, and the whole address that takes its bytes."""
    target = client.post("/api/v1/uploads", json={"filename": filename, "size": size}).raise_for_status()
    return target.json()["id"], client.base_url.join(target.json()["url"])


def upload(client, content, filename="task.json"):
    upload_id, address = start_upload(client, len(content), filename)
    sender = client if address.netloc == client.base_url.netloc else httpx2  # a client may be in-process
    sender.put(address, content=content).raise_for_status()
    return upload_id


def problem(reply, *statuses):
    """The detail of a problem document, which has one of these statuses, or else any 4xx."""
    assert reply.status_code in (statuses or range(400, 500)), (reply.status_code, reply.text[:300])
    assert reply.headers["Content-Type"] == "application/problem+json"
    document = reply.json()
    assert document["status"] == reply.status_code
    assert document["title"]
    assert_no_server_path(document["detail"])
    return document["detail"]


def assert_no_server_path(text):
    for path in (str(Path(__file__).parents[2]) + "/", sys.prefix + "/", "pytest-of-", "Traceback"):
        assert path not in text


def skip_waits(data):
    """End every lease and delay in a local store, as if their time had passed."""
    with closing(sqlite3.connect(data / "store.sqlite", timeout=30)) as database, database:
        database.execute("UPDATE messages SET visible_at = 0 WHERE visible_at > 0")


_PLUGIN = '''
import os, signal, time
import harpia
from harpia_shared.errors import HarpiaError

class Moody(harpia.SampleMetric):
    """The answer's length, unless the answer asks for trouble."""

    seconds_per_character = 0.01  # so that a small task has many shards

    def measure_sample(self, sample):
        if sample.answer == "fail":
            raise HarpiaError("the judge is away")
        if sample.answer == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(float(os.environ.get("MOODY_SECONDS", 0)))
        return harpia.Measurement(len(sample.answer) / 100)
'''


def install_plugin(folder):
    """Offers the metrics `moody` and `unlisted` to a process with this folder on its path."""
    (info := folder / "moody-1.0.dist-info").mkdir(parents=True)
    (folder / "moody.py").write_text(_PLUGIN)
    (info / "METADATA").write_text("Name: moody\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[harpia.metrics]\nmoody = moody:Moody\nunlisted = moody:Moody\n")
    return str(folder)
