"""The limits on a study's evaluators and on what they write."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.limits.capped import Capped, require

_WIDEST = "\N{PARROT}"  # four bytes in UTF-8
_RATING = {"id": "q", "type": "likert", "text": "Good?", "labels": ["No", "Yes"]}


def _opened(capped: Capped, **keys: Any) -> str:
    study = {"title": "Limits", "kind": "single", "model": "echo", "questions": [_RATING]} | keys
    path = f"studies/{capped.call('POST', 'studies', json=study)['id']}"
    capped.call("PUT", f"{path}/state", json={"state": "open"})
    return path


class _Evaluator:
    """Past the consent."""

    def __init__(self, capped: Capped, study: str) -> None:
        (link,) = capped.call("POST", f"{study}/invitations", json={"count": 1})["links"]
        self._capped, self._token = capped, link["path"].partition("#")[2]
        self._step = self.look()["step"]
        self._step = self.post("next")["step"]

    def look(self) -> Any:
        return self._capped.call("POST", "survey/place", key=self._token)

    def post(self, route: str, refused: str = "", **body: Any) -> Any:
        body["step"] = self._step
        return self._capped.call("POST", f"survey/{route}", key=self._token, json=body, refused=refused)

    def save(self, slot: str, value: object, refused: str = "") -> None:
        self.post("answers", refused, answers={slot: {"value": value, "at": 1}})

    def say(self, text: str, parent: str | None) -> str:
        turn = self.post("turns", id=secrets.token_hex(8), parent=parent, text=text)
        while turn["status"] == "pending":
            time.sleep(0.05)
            query = {"step": self._step, "id": turn["id"]}
            turn = self._capped.call("GET", "survey/turns", key=self._token, params=query)
        require(turn["status"] == "done", turn["error"])
        return str(turn["id"])


def _report(capped: Capped, study: str) -> None:
    capped.call("GET", f"{study}/summary")
    first = capped.call("GET", f"{study}/evaluators")["evaluators"][0]
    capped.call("GET", f"{study}/evaluators/{first['id']}")
    capped.done(f"{study}/exports/{capped.call('POST', f'{study}/exports')['id']}")


def answers(capped: Capped) -> None:
    """A page of 100 questions, filled with the longest answers and exported:"""
    kinds = ["text"] * 9 + ["long_text"] * 91
    questions = [
        {"id": f"q{at}", "type": kind, "text": "?", "required": False} for at, kind in enumerate(kinds)
    ]
    evaluator = _Evaluator(capped, study := _opened(capped, background=questions))
    evaluator.save("q0", _WIDEST * 501, "500")
    evaluator.save("q9", _WIDEST * 10_001, "10,000")
    for at in range(16):
        evaluator.save(f"q{at}", _WIDEST * (500 if at < 9 else 10_000))
    evaluator.save("q16", _WIDEST * 10_000, "300,000 bytes")
    evaluator.post("next")
    _report(capped, study)


def prompts(capped: Capped) -> None:
    """50 turns of 20,000 characters, echoed as awkward Markdown, and exported:"""
    evaluator = _Evaluator(capped, study := _opened(capped, kind="chat", turns={"max": 50}))
    evaluator.post("turns", "20000", id=secrets.token_hex(8), text="a" * 20_001)
    parent = None
    for piece in (_WIDEST, "[", "![a](", "*a _", "> ", "- a\n", "|a\n|-\n", "`a``", "<a ", "&#") * 5:
        parent = evaluator.say((piece * 20_000)[:20_000], parent)
    evaluator.save("q", 1)
    evaluator.look()
    evaluator.post("next")
    _report(capped, study)


def links(capped: Capped) -> None:
    """1,000 links at once, and 10,000 evaluators through the open link, exported:"""
    study = _opened(capped)
    capped.call("POST", f"{study}/invitations", json={"count": 1001}, refused="1000")
    require(
        len(capped.call("POST", f"{study}/invitations", json={"count": 1000})["links"]) == 1000, "too few"
    )
    capped.call("PUT", f"{study}/open-link", json={"cap": 10_001}, refused="10000")
    link = capped.call("PUT", f"{study}/open-link", json={"cap": 10_000})["open_link"]["path"]

    def join(refused: str) -> None:
        body = {"secret": secrets.token_hex(16)}
        capped.call("POST", "survey/join", key=link.partition("#")[2], json=body, refused=refused)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(join, [""] * 10_000))
    join("all the evaluators that it needs")
    _report(capped, study)


CASES = (answers, prompts, links)
