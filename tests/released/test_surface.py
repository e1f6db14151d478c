"""A program written against a release keeps working in every later one."""

import subprocess
from pathlib import Path

from scripts.reference import markdown
from tests.released.surface import present, recorded


def test_nothing_public_is_removed_or_renamed():
    assert sorted(recorded() - present()) == []


def test_nothing_becomes_public_unnoticed():
    assert sorted(present() - recorded()) == [], "if these are to be kept for good, run: make docs"


def test_the_reference_is_current():
    page = Path(__file__).parents[2] / "docs/reference.md"
    assert page.read_text(encoding="utf-8") == markdown(), "run: make docs"


def test_no_target_that_ci_runs_rewrites_the_record():
    """Otherwise the two tests above could not fail."""
    command = ["make", "--dry-run", "--always-make", "lint", "test"]
    planned = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert "pytest" in planned
    assert "tests.released.surface" not in planned
