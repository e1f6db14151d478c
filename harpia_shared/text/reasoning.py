"""Dropping the reasoning that some models write before their answer."""

import re

_LEADING_BLOCKS = re.compile(r"(?:\s*<think>.*?(?:</think>\s*|\Z))+", re.DOTALL | re.IGNORECASE)


def strip_reasoning(text: str) -> str:
    """The text after any leading `<think>` block. A block that never closes leaves nothing."""
    match = _LEADING_BLOCKS.match(text)
    return text[match.end() :] if match else text


def open_reasoning(text: str) -> str:
    return text if _LEADING_BLOCKS.match(text) else f"<think>{text}"


def closes_reasoning(text: str) -> bool:
    return "</think>" in text.lower()
