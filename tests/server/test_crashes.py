"""A local server that is killed, that loses its worker, or whose disk fills."""

import json
import os
import random
import resource
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx2
import pytest

from tests.support.served_runs import (
    SMALL_TASK,
    command_line_files,
    install_plugin,
    problem,
    served_files,
    skip_waits,
    submit,
    varied_task,
)
from tests.support.servers import Served, eventually, finished

TASK = varied_task(200, ["moody", "wer"])
SETTINGS = '[server]\nworkers = 1\nplugin_metrics = ["moody"]\n'


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    return {"PYTHONPATH": install_plugin(tmp_path_factory.mktemp("plugin"))}


@pytest.fixture(scope="module")
def expected(plugin, tmp_path_factory):
    return command_line_files(tmp_path_factory.mktemp("expected"), TASK, env=os.environ | plugin)


@pytest.fixture(scope="module")
def served(plugin, tmp_path_factory):
    with Served(
        tmp_path_factory.mktemp("crashes"), SETTINGS, env=plugin | {"MOODY_SECONDS": "0.001"}
    ) as served:
        yield served


def workers(served):
    lists = Path(f"/proc/{served.process.pid}/task").glob("*/children")
    children = []
    for path in lists:
        with suppress(OSError):
            children += path.read_text().split()
    return [int(pid) for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def ended_without_waits(served, client, run_id):
    """With one worker, ending a lease early hands no message to a second one."""

    def ended():
        skip_waits(served.data)
        run = client.get(f"/api/v1/runs/{run_id}").json()
        return run if run["finished_at"] else None

    return eventually(ended)


def assert_sound(served):
    with closing(sqlite3.connect(served.data / "store.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_server_killed_at_random_finishes_every_accepted_run(served, expected):
    chance, accepted, cut_off = random.Random(7), [], 0

    def keep_submitting():
        with served.client() as client, suppress(httpx2.TransportError):
            for _ in range(2):
                accepted.append(submit(client, TASK))

    def progress(client):
        return sum(run["instances_done"] for run in client.get("/api/v1/runs").json()["runs"])

    for _ in range(4):
        with served.client() as client, ThreadPoolExecutor(1) as pool:
            before = progress(client)
            accepted.append(submit(client, TASK))
            eventually(lambda before=before: progress(client) > before)
            cut_off += progress(client) < 200 * len(accepted)
            submitting = pool.submit(keep_submitting)
            time.sleep(chance.uniform(0, 0.5) ** 2)
            served.kill()
            submitting.result()
        served.start()
    assert cut_off
    with served.client() as client:
        for run_id in accepted:
            assert finished(client, run_id)["instances_done"] == 200
            assert served_files(client, run_id) == expected
    assert_sound(served)


def test_a_killed_worker_is_replaced_and_its_run_finishes(served, expected):
    with served.client() as client:
        (worker,) = workers(served)
        run_id = submit(client, TASK)
        eventually(lambda: client.get(f"/api/v1/runs/{run_id}").json()["instances_done"])
        os.kill(worker, signal.SIGKILL)
        assert ended_without_waits(served, client, run_id)["status"] == "done"
        assert served_files(client, run_id) == expected


def test_a_shard_that_always_kills_its_worker_fails_its_run(served):
    with served.client() as client:
        deadly = submit(client, json.dumps({"instances": [["a", "", "x", "die"]], "metrics": ["moody"]}))
        run = ended_without_waits(served, client, deadly)
        assert run["status"] == "failed"
        assert "shard 1 failed: its worker was stopped" in run["error"]
        assert finished(client, submit(client))["status"] == "done"


def limit_files(served, size):
    for pid in (served.process.pid, *workers(served)):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_full_disk_gives_a_clear_error_and_damages_nothing(served, expected):
    big = json.dumps(SMALL_TASK).encode() + b" " * 5_000_000
    with served.client() as client:
        done = finished(client, submit(client, big))["id"]
        results, under_way = served_files(client, done), submit(client, TASK)
        before = [run["id"] for run in client.get("/api/v1/runs").json()["runs"]]
        limit_files(served, 1)
        try:
            for content in (TASK, big, iter([big])):
                assert "full" in problem(client.post("/api/v1/runs", content=content), 503, 507)
            assert [run["id"] for run in client.get("/api/v1/runs").json()["runs"]] == before
            assert served_files(client, done) == results
            assert client.get(f"/api/v1/runs/{done}/task").content == big
        finally:
            limit_files(served, resource.RLIM_INFINITY)
        for run_id in (under_way, submit(client, TASK)):
            assert ended_without_waits(served, client, run_id)["status"] == "done"
            assert served_files(client, run_id) == expected
    assert_sound(served)
