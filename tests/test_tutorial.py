"""The tutorial's own commands, typed in order into one shell."""

import csv
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import mean

import httpx2
import pytest

from tests.support.command import harpia, read_json
from tests.support.servers import eventually
from tests.support.studies import ok

ROOT = Path(__file__).parents[1]
PORTS = ("8000", "8001", "8091")
END = "end-of-block"


class Reader:
    """One who follows the page, on free ports."""

    def __init__(self, folder):
        with ExitStack() as stack:
            held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in PORTS]
            self.ports = {port: str(one.getsockname()[1]) for port, one in zip(PORTS, held, strict=True)}
        examples = shutil.copytree(ROOT / "examples/tutorial", folder / "examples/tutorial")
        for path in (examples / "harpia.toml", examples / "stand_ins.py"):
            path.write_text(self._moved(path.read_text(encoding="utf-8")), encoding="utf-8")
        page = self._moved((ROOT / "docs/tutorial.md").read_text(encoding="utf-8"))
        self.blocks = re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
        self.folder, self.log = folder / "capitals", folder / "log"
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        with self.log.open("a") as log:
            self.shell = subprocess.Popen(
                ["bash", "-e"],
                cwd=folder,
                env=os.environ | {"PATH": path},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
                start_new_session=True,
            )

        self.type("trap 'kill 0' EXIT")  # or a failed command would leave the servers holding the pipe

    def _moved(self, text):
        return re.sub(rf"\b({'|'.join(PORTS)})\b", lambda found: self.ports[found[1]], text)

    def type(self, commands):
        self.shell.stdin.write(f"{commands}\necho {END}\n")
        self.shell.stdin.flush()
        printed = ""
        while (line := self.shell.stdout.readline()) != f"{END}\n":
            assert line, f"{commands}\n{printed}\n{self.log.read_text()}"
            printed += line
        return printed

    def follow(self, expected):
        """The next block's output."""
        block = self.blocks.pop(0)
        assert expected in block
        return self.type(block)

    def wait_for(self, port):
        def listens():
            with suppress(OSError), socket.create_connection(("127.0.0.1", int(self.ports[port]))):
                return True

        eventually(listens)

    def api(self, port):
        key = self.type("echo $HARPIA_KEY").split()[-1]
        return httpx2.Client(
            base_url=f"http://127.0.0.1:{self.ports[port]}/api/v1",
            headers={"Authorization": f"Bearer {key}"},
            timeout=60,
            follow_redirects=True,
        )


@pytest.fixture
def reader(tmp_path):
    made = Reader(tmp_path)
    with made.shell:
        yield made
        with suppress(ProcessLookupError):
            os.killpg(made.shell.pid, signal.SIGKILL)


def in_the_browser(api):
    """What the pages ask for, from the list of runs onwards."""
    runs = {run["filename"]: run["id"] for run in ok(api.get("runs"))["runs"]}
    (study,) = ok(api.get(f"runs/{runs['new.json']}/reviews"))["studies"]
    inquiry = {"kind": "calibration", "runs": [runs["new.json"]], "study": study["id"]}
    asked = f"conclusions/{ok(api.post('conclusions', json=inquiry))['id']}"
    eventually(lambda: ok(api.get(asked))["status"] != "queued")
    (twin,) = ok(api.get("twin-runs"))["runs"]
    return {
        "scores": {name: ok(api.get(f"runs/{run}/aggregate.json"))["scores"] for name, run in runs.items()},
        "study": study["id"],
        "estimate": ok(api.get(asked))["result"]["estimate"],
        "twin": ok(api.get(f"twin-runs/{twin['id']}/twin.json")),
    }


def test_the_tutorial_runs_as_written(reader):
    folder = reader.folder
    reader.follow("harpia serve")
    reader.wait_for("8000")
    reader.wait_for("8091")

    assert reader.follow("lab generate").count("60 answered, 0 failed") == 2

    compared = reader.follow("lab compare")
    scores = {
        f"{name}.json": read_json(folder / f"runs/{name}/aggregate.json")["scores"] for name in ("old", "new")
    }
    assert {score["scored"] for run in scores.values() for score in run.values()} == {60}
    assert "new is better than old" in " ".join(compared.split()), compared

    assert reader.follow("lab review").count("Gave 30 scripted ratings.") == 2

    calibrated = reader.follow("harpia calibrate")
    study = reader.type("echo $study").strip()

    assert "2 met, 0 not met, 1 inconclusive." in reader.follow("twin run")
    report = read_json(folder / "report/twin.json")
    _, plain, estimated = report["requirements"]
    assert (plain["verdict"], estimated["verdict"]) == ("inconclusive", "met")
    assert f"would be about {estimated['observed']:.3f}" in " ".join(calibrated.split())

    # The script gives a right answer 14/3 on average and a wrong one 4/3.
    answers = read_json(folder / "new.json")["instances"]
    right = [one["expected-output"][0].split(" é ")[1] in one["actual-output"] for one in answers]
    low, high = estimated["ci95"]
    assert low < mean(14 / 3 if one else 4 / 3 for one in right) < high

    reader.follow("harpia backup")
    harpia("survey", "export", study, "--data=restored", "--out=export", cwd=folder, check=True)
    with (folder / "export/ratings.csv").open(encoding="utf-8-sig") as table:
        ratings = [int(row["value"]) for row in csv.DictReader(table)]
    assert (len(ratings), mean(ratings)) == (60, pytest.approx(plain["observed"]))

    reader.follow("--backend moto")
    reader.wait_for("8001")
    assert f"would be about {estimated['observed']:.3f}" in " ".join(reader.follow("harpia restore").split())
    assert not list((folder / "rehearsal").glob("*.sqlite3"))
    with reader.api("8000") as local, reader.api("8001") as moto:
        found = in_the_browser(moto)
        assert found == in_the_browser(local)
    assert (found["scores"], found["study"], found["twin"]) == (scores, study, report)
    assert found["estimate"]["value"] == pytest.approx(estimated["observed"])

    reader.follow("kill")
    assert not reader.blocks
