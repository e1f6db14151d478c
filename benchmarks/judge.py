"""The engine beside one `generate` call a prompt, and beside Ollama: one model, one thread, the same prompts.

As a script, for a smaller run: TASK PROMPTS FEEDBACK_TOKENS.
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from harpia_shared.gateway.catalogue import ProviderEntry
from harpia_shared.gateway.gateway import Gateway
from harpia_shared.gateway.model import Request
from harpia_shared.judge.prompts import absolute_prompt
from harpia_shared.judge.rubrics import resolve_rubric
from harpia_shared.tasks.read import read_task

_ROOT = Path(__file__).parents[1]
_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_USUAL_LENGTH, _LEEWAY = 940, 400  # tokens of a prompt


class _Mode(NamedTuple):
    name: str
    max_tokens: int
    prefill: str = ""
    logprobs: int | None = None


class _Result(NamedTuple):
    replies: list[str]
    seconds: float
    cpu_seconds: float  # this process's, which a busy machine distorts less


_WARM_UP = _Mode("warm-up", 2)


def run(task: Path, scratch: Path, count: int = 8, feedback_tokens: int = 90) -> None:
    torch.set_num_threads(1)
    tokenizer: Any = AutoTokenizer.from_pretrained(_MODEL)
    model: Any = AutoModelForCausalLM.from_pretrained(_MODEL, dtype=torch.float32)
    prompts = _prompts(task, tokenizer, count)
    lengths = [len(tokenizer.encode(_rendered(tokenizer, prompt))) for prompt in prompts]
    print(
        f"{len(prompts)} prompts of {min(lengths)} to {max(lengths)} tokens, {sum(lengths)} in all; float32"
    )

    feedback, score = _Mode("with feedback", feedback_tokens), _Mode("score only", 1, "[RESULT] ", 20)
    ours: dict[_Mode, _Result] = {}
    theirs: dict[_Mode, _Result] = {}
    _generate(model, tokenizer, ["Hello"], _WARM_UP)
    for mode in (feedback, score):
        ours[mode], theirs[mode] = _engine(prompts, mode), _generate(model, tokenizer, prompts, mode)
        if ours[mode].replies != theirs[mode].replies:
            sys.exit(f"{mode.name}, the replies differ:\n{ours[mode].replies}\n{theirs[mode].replies}")
        written = sum(len(tokenizer.encode(reply)) for reply in ours[mode].replies)
        _compare(f"{mode.name} ({written} tokens, all equal)", ours[mode], "generate", theirs[mode])
    _compare(score.name, ours[score], "generate with feedback", theirs[feedback])

    with _running_ollama(scratch) as server:
        _ollama(server, tokenizer, ["Hello"], _WARM_UP)
        for mode, result in ours.items():
            peer = _ollama(server, tokenizer, prompts, mode)
            equal = sum(a.strip() == b.strip() for a, b in zip(result.replies, peer.replies, strict=True))
            written = sum(len(tokenizer.encode(reply)) for reply in peer.replies)
            print(
                f"{mode.name}: {result.seconds:.1f} s; Ollama, with 16-bit weights: {peer.seconds:.1f} s; "
                f"{peer.seconds / result.seconds:.2f} times its speed; "
                f"it wrote {written} tokens, and {equal} of its replies are equal"
            )


def _prompts(task: Path, tokenizer: Any, count: int) -> list[str]:
    """No two have the same instruction, so they share only the template's opening."""
    instances = [one for one in read_task(task).instances if one.input]
    if not instances:  # the seeded task has no instructions
        paths = sorted(_ROOT.glob("site/resources/*/task.json"))
        instances = [one for path in paths for one in read_task(path).instances]
    random.Random(0).shuffle(instances)
    prompts = [
        absolute_prompt(
            "\n\n".join((*one.context, one.input)),
            one.answers[0],
            one.judge_reference or next(iter(one.references), None),
            resolve_rubric(one.rubric or "correctness"),
        )
        for one in {one.input: one for one in instances[:1000]}.values()
        if one.answers and one.answers[0]
    ]
    prompts.sort(key=lambda prompt: max(_LEEWAY, abs(len(tokenizer.encode(prompt)) - _USUAL_LENGTH)))
    return prompts[:count]


def _engine(prompts: Sequence[str], mode: _Mode) -> _Result:
    """Through the gateway, and loaded anew, so that no prompt is remembered from another mode."""
    settings = {"model": _MODEL, "device": "cpu", "dtype": "float32", "temperature": 0}
    entry = ProviderEntry(name="judge", class_name="TransformersAnswerProvider", settings=settings)
    options: dict[str, Any] = {
        "max_tokens": mode.max_tokens,
        "prefill": mode.prefill,
        "logprobs": mode.logprobs,
    }
    with closing(Gateway([entry])) as gateway, ThreadPoolExecutor(len(prompts)) as pool:
        gateway.ask("judge", Request.of("Hello", max_tokens=_WARM_UP.max_tokens))
        return _timed(
            lambda prompt: gateway.ask("judge", Request.of(prompt, **options)).text, prompts, pool.map
        )


def _generate(model: Any, tokenizer: Any, prompts: Sequence[str], mode: _Mode) -> _Result:
    def reply(prompt: str) -> str:
        text = _rendered(tokenizer, prompt) + mode.prefill
        inputs = tokenizer(text, add_special_tokens=False, return_tensors="pt")
        tokens = model.generate(**inputs, do_sample=False, max_new_tokens=mode.max_tokens)
        return str(tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True))

    return _timed(reply, prompts)


def _ollama(server: Any, tokenizer: Any, prompts: Sequence[str], mode: _Mode) -> _Result:
    """The same text, raw. Its tokenizer splits that a little differently, so replies need not be equal."""

    def reply(prompt: str) -> str:
        body = {
            "model": server.model,
            "prompt": _rendered(tokenizer, prompt) + mode.prefill,
            "raw": True,
            "stream": False,
            "options": {"temperature": 0, "repeat_penalty": 1, "num_predict": mode.max_tokens},
        }
        answer = httpx2.post(f"{server.url}/api/generate", json=body, timeout=900, trust_env=False)
        return str(answer.raise_for_status().json()["response"])

    return _timed(reply, prompts)


def _running_ollama(folder: Path) -> Any:
    """By path, since an installed package may have taken the name `tests`."""
    spec = spec_from_file_location("ollama_on_loopback", _ROOT / "tests/support/ollama.py")
    assert spec
    assert spec.loader
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.running_ollama(folder)


def _rendered(tokenizer: Any, prompt: str) -> str:
    messages = [{"role": "user", "content": prompt}]
    return str(tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True))


def _timed(reply: Callable[[str], str], prompts: Sequence[str], each: Callable[..., Any] = map) -> _Result:
    started, cpu_started = time.perf_counter(), time.process_time()
    replies = list(each(reply, prompts))
    return _Result(replies, time.perf_counter() - started, time.process_time() - cpu_started)


def _compare(what: str, ours: _Result, peer_name: str, peer: _Result) -> None:
    print(
        f"{what}: {ours.seconds:.1f} s; {peer_name}: {peer.seconds:.1f} s; "
        f"{peer.seconds / ours.seconds:.2f} times its speed ({peer.cpu_seconds / ours.cpu_seconds:.2f} "
        f"by processor time, {peer.cpu_seconds:.1f} s to {ours.cpu_seconds:.1f} s)",
        flush=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run(Path(sys.argv[1]), Path(folder), *map(int, sys.argv[2:]))
