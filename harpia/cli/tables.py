"""Tables and progress bars for a terminal."""

import sys
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal


def table(header: Sequence[str], rows: Sequence[Sequence[object]], right: Collection[int] = ()) -> str:
    """Aligned columns; those numbered in `right` are aligned to the right."""
    lines = [[" ".join(str(cell).splitlines()) for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - _width(cell))
        return gap + cell if column in right else cell + gap

    return "\n".join("  ".join(map(padded, range(len(widths)), line)).rstrip() for line in lines)


def money(amount: float) -> str:
    """Four significant digits, never with an exponent."""
    return f"{Decimal(f'{amount:.4g}'):,f}"


def _width(text: str) -> int:
    shown = (one for one in text if unicodedata.category(one) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(one) in "WF" else 1 for one in shown)


@contextmanager
def progress_bar(total: int, doing: str) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with each amount done. It draws only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # its watcher thread would be alive when the scoring processes fork
    with tqdm(total=total, desc=doing, unit=" instances", leave=False) as bar:
        yield bar.update
