"""The options of the commands that may call a model, and what a dry run prints."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from harpia.cli.framework import data_folder, shared_option, show
from harpia.cli.lab.task_options import Function
from harpia.cli.tables import money, table
from harpia_shared.metrics.models import Models, local_models

if TYPE_CHECKING:
    from harpia_shared.judge.forecast import Forecast

_HEADER = ("score", "calls", "cached", "tokens in", "tokens out", "cost")
_CAVEAT = "Tokens in are estimated, at four bytes each. A reply without a verdict takes one more call."


def model_options(function: Function) -> Function:
    no_cache = click.option("--no-cache", is_flag=True, help="Neither read nor keep models' replies.")
    dry_run = click.option("--dry-run", is_flag=True, help="Count the judge's calls and tokens; make none.")
    return no_cache(dry_run(function))


def configured_models(cached: bool = True) -> Models:
    return local_models(shared_option("config"), data_folder(), cached)


def show_forecasts(forecasts: Mapping[str, "Forecast"]) -> None:
    rows = [
        (
            name,
            f"{one.calls:,}",
            f"{one.cached:,}",
            f"about {one.input_tokens:,}",
            f"at most {one.most_output_tokens:,}",
            "no prices set" if one.cost is None else " to ".join(map(money, one.cost)),
        )
        for name, one in forecasts.items()
    ]
    text = f"{table(_HEADER, rows, range(1, 6))}\n\n{_CAVEAT}" if rows else "No metric here calls a judge."
    counts = ("calls", "cached", "input_tokens", "most_output_tokens")
    totals = {count: sum(getattr(one, count) for one in forecasts.values()) for count in counts}
    show(totals | {"scores": {name: asdict(one) for name, one in forecasts.items()}}, text)
