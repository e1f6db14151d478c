"""From an interval and a limit to a verdict."""

from collections.abc import Callable

from harpia_shared.stats.intervals import wilson_interval
from harpia_shared.stats.rates import trials_to_settle
from harpia_shared.twin.report import Bounds, Measured, Verdict


def verdict_of(bounds: Bounds | None, least: float | None, most: float | None) -> Verdict:
    """Met or not met only when the whole interval lies on one side."""
    low, high = bounds or (None, None)
    if least is not None:
        met, not_met = low is not None and low >= least, high is not None and high < least
    else:
        assert most is not None
        met, not_met = high is not None and high <= most, low is not None and low > most
    return "met" if met else "not_met" if not_met else "inconclusive"


def settle(found: Measured, grown: Callable[[float], Bounds]) -> None:
    """Fill in the interval and the verdict. `grown` gives the interval with that many times the trials."""
    found.ci95 = grown(1)
    found.verdict = verdict_of(found.ci95, found.min, found.max)
    if found.verdict == "inconclusive":
        found.more_trials = trials_to_settle(
            found.trials, lambda factor: verdict_of(grown(factor), found.min, found.max) != "inconclusive"
        )


def share_interval(share: float, trials: float) -> tuple[float, float]:
    low, high = wilson_interval(share * trials, trials)
    return (0.0 if share == 0 else low), (1.0 if share == 1 else high)


def shown(value: float | None, unit: str, digits: int = 3) -> str:
    if value is None:
        return "?"
    if unit == "share":
        text = f"{value * 100:.{digits}g}"
        return f"{value * 100:.6g}%" if text == "100" else f"{text}%"
    text = f"{value:,.0f}" if round(abs(value)) >= 10**digits else f"{value:,.{digits}g}"
    return text + (" s" if unit == "seconds" else "")


def shown_interval(bounds: Bounds | None, unit: str) -> str:
    low, high = bounds or (None, None)
    if low is None or high is None:
        return (
            f"at least {shown(low, unit)}"
            if low is not None
            else "none"
            if high is None
            else f"at most {shown(high, unit)}"
        )
    return f"{shown(low, unit)} to {shown(high, unit)}"


def shown_limit(found: Measured) -> str:
    """In full: a rounded limit is not the one that was required."""
    if found.min is not None:
        return f"at least {shown(found.min, found.unit, 10)}"
    return "no failure" if found.max is None else f"at most {shown(found.max, found.unit, 10)}"
