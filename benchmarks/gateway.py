"""Fifty callers of a model that takes 500 ms: directly, and through the gateway."""

import http.client
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.slow_model import free_port, slow_model, wait_for
from benchmarks.timing import HARPIA

_CALLERS = 50
_SHORT, _LONG = 10, 40  # calls each. Setting out together costs a fixed time, which weighs on a short load
_REPEATS = 3
_PROVIDERS = {"ollama": "Ollama's API", "openai": "the OpenAI-style API"}


class _Load(NamedTuple):
    rate: float  # calls a second
    latency: float  # their median seconds


def run(task: Path, scratch: Path) -> None:
    with slow_model() as model_port:
        _measure(model_port, scratch)


def _measure(model_port: int, scratch: Path) -> None:
    config = scratch / "harpia.toml"
    config.write_text(
        f"""
        [server]
        requests_per_minute = 100_000
        [[providers]]
        name = "ollama"
        class = "OllamaAnswerProvider"
        [providers.settings]
        model = "m"
        ollama_address = "http://127.0.0.1:{model_port}/api"
        concurrency = 64  # its default of 8 suits a real Ollama, which answers few at once
        [[providers]]
        name = "openai"
        class = "GPTAnswerProvider"
        settings = {{ model = "m", base_url = "http://127.0.0.1:{model_port}/v1", api_key = "none" }}
        """
    )
    harpia = [HARPIA, "--config", str(config), "--data", str(scratch / "data")]
    print(f"{_CALLERS} callers. Short: {_SHORT} calls each, {_REPEATS} times. Long: {_LONG} calls each.")
    asked = {"model": "m", "messages": [{"role": "user", "content": "What is the capital?"}]}
    short, long = _loads(model_port, "/v1/chat/completions", asked)
    direct = statistics.median(load.rate for load in short), long.rate
    print(f"direct: {direct[0]:.1f} and {direct[1]:.1f} calls/s; median {1000 * long.latency:.0f} ms")
    with _started(*harpia, "gateway", "server") as port:
        _compare("harpia gateway server", port, "/send", direct)
    create = [*harpia, "keys", "create", "bench", "--scope", "gateway"]
    key = subprocess.run(create, check=True, capture_output=True, text=True).stdout.strip()
    with _started(*harpia, "serve") as port:
        _compare("harpia serve", port, f"/gateway/k/{key}/send", direct)


def _compare(server: str, port: int, path: str, direct: tuple[float, float]) -> None:
    for provider, api in _PROVIDERS.items():
        short, long = _loads(port, path, {"query": "What is the capital?", "answer_provider": provider})
        shares = sorted(load.rate / direct[0] for load in short)
        print(
            f"{server}, {api}: short {statistics.median(shares):.3f} of direct ({shares[0]:.3f} to "
            f"{shares[-1]:.3f}), long {long.rate / direct[1]:.3f}; median {1000 * long.latency:.0f} ms "
            "(the target is over 0.9)"
        )


def _loads(port: int, path: str, body: dict[str, Any]) -> tuple[list[_Load], _Load]:
    return [_load(port, path, body, _SHORT) for _ in range(_REPEATS)], _load(port, path, body, _LONG)


def _load(port: int, path: str, body: dict[str, Any], calls_each: int) -> _Load:
    """After one round to warm up. Each call connects afresh, as the Moodle plugin does."""

    def call() -> float:
        started = time.perf_counter()
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("POST", path, json.dumps(body).encode(), {"Content-Type": "application/json"})
            response = connection.getresponse()
            content = response.read()
        if response.status != 200 or b"capital of Brazil" not in content:
            sys.exit(f"a call failed with {response.status}: {content!r}")
        return time.perf_counter() - started

    with ThreadPoolExecutor(_CALLERS) as pool:
        list(pool.map(lambda _: call(), range(_CALLERS)))
        started = time.perf_counter()
        latencies = list(pool.map(lambda _: call(), range(_CALLERS * calls_each)))
        return _Load(len(latencies) / (time.perf_counter() - started), statistics.median(latencies))


@contextmanager
def _started(*command: str) -> Iterator[int]:
    port = free_port()
    quiet = subprocess.DEVNULL
    with subprocess.Popen([*command, "--port", str(port)], stdout=quiet, stderr=quiet) as process:
        try:
            wait_for(port)
            yield port
        finally:
            process.terminate()
