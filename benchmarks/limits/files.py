"""The limits on bodies, uploads and the files that are read."""

import json
import random
import zipfile
from collections.abc import Iterator
from importlib import import_module
from io import BytesIO

import openpyxl

from benchmarks.limits.capped import Capped, require

_HEADER = b"reference,response\n"
_EXACT_MATCH = {"filename": "task.csv", "metric": "exact_match"}


def _table(size: int, row_bytes: int) -> Iterator[bytes]:
    """Of exactly `size` bytes."""
    rows, rest = divmod(size - len(_HEADER), row_bytes)
    text = ("o mar " * row_bytes)[: row_bytes // 2 - 1]
    yield _HEADER
    yield from (f"{text},{text}\n".encode() for _ in range(rows))
    yield b"\n" * rest


def task_body(capped: Capped) -> None:
    """A task of 50 MiB as a body, in rows of 30 bytes, scored:"""
    content = b"".join(_table(50 << 20, 30))
    run = capped.call("POST", "runs", content=content, params=_EXACT_MATCH)
    capped.call("POST", "runs", content=content + b"\n", params=_EXACT_MATCH, refused="52,428,800")
    capped.done(f"runs/{run['id']}")


def crowded_body(capped: Capped) -> None:
    """50 MiB of the shortest rows, refused for their number:"""
    content = b"".join(_table(50 << 20, 4))
    capped.call("POST", "runs", content=content, params=_EXACT_MATCH, refused="2,000,000")


def upload(capped: Capped) -> None:
    """An upload of 1 GB, previewed and scored:"""
    capped.call("POST", "uploads", json={"filename": "a", "size": 10**9 + 1}, refused="1,000,000,000")
    path = f"uploads/{capped.upload('task.csv', _table(10**9, 4000))}"
    require(capped.call("POST", f"{path}/preview", json={})["rows"], "the preview has no rows")
    run = capped.call("POST", f"{path}/runs", json={"metrics": ["exact_match"]})
    capped.done(f"runs/{run['id']}")


def _workbook(size: int) -> bytes:
    """Of nearly `size` bytes, from rows that do not compress."""
    chance, small, large = random.Random(1), BytesIO(), BytesIO()
    book = openpyxl.Workbook()
    book.worksheets[0].append(["reference", "response"])
    book.save(small)
    with zipfile.ZipFile(small) as source, zipfile.ZipFile(large, "w", zipfile.ZIP_DEFLATED, True, 1) as made:
        sheet = "xl/worksheets/sheet1.xml"
        for name in set(source.namelist()) - {sheet}:
            made.writestr(name, source.read(name))
        start, closing, end = source.read(sheet).partition(b"</sheetData>")
        with made.open(sheet, "w") as rows:
            rows.write(start.replace(b'<dimension ref="A1:B1"', b'<dimension ref="A1"'))
            while large.tell() < size - 500_000:
                cells = (f'<c t="inlineStr"><is><t>{chance.randbytes(300).hex()}</t></is></c>' for _ in "ab")
                rows.write(f"<row>{''.join(cells)}</row>".encode())
            rows.write(closing + end)
    return large.getvalue()


def workbook(capped: Capped) -> None:
    """A workbook of 200 MB, previewed:"""
    content = _workbook(200_000_000)
    preview = capped.call("POST", f"uploads/{capped.upload('a.xlsx', [content])}/preview", json={})
    require(preview["rows"], preview)
    larger = capped.upload("b.xlsx", [content.ljust(200_000_001)])
    preview = capped.call("POST", f"uploads/{larger}/preview", json={})
    require("too large to preview" in str(preview["problems"]), preview)


def conversation(capped: Capped) -> None:
    """A call to the gateway of 2 MB, in 10,000 messages:"""
    address = str(capped.client.base_url.join("/gateway/send"))
    asked = json.dumps({"query": "?", "answer_provider": "echo", "history": ["a" * 190] * 10_000})
    capped.call("POST", address, content=asked.ljust(2_000_000))
    capped.call("POST", address, content=asked.ljust(2_000_001), refused="2,000,000")


def twin_tables(capped: Capped) -> None:
    """A Twin file with 50 tables, of 20 MB and 100,000 rows in all; one table is run:"""

    def submit(tables: list[str], refused: str = "") -> str:
        scenarios = [{"id": f"s{at}", "table": table} for at, table in enumerate(tables)]
        requirement = {"id": "R", "scenarios": ["s0"], "trials": 1, "checks": [{"contains": "a"}]}
        file = {"system": "echo", "scenarios": scenarios, "requirements": [requirement]}
        return str(capped.call("POST", "twin-runs", json=file, refused=refused).get("id"))

    content = b"input\n" + (b"a" * 198 + b"\n") * 2000
    tables = [capped.upload(f"{at}.csv", [content.ljust(400_000, b"\n")]) for at in range(51)]
    capped.done(f"twin-runs/{submit(tables[:50])}")
    submit(tables, "at most 50 tables")
    submit([*tables[:49], capped.upload("more.csv", [content.ljust(400_001, b"\n")])], "20,000,000")
    submit([tables[0]] * 10_000, "100,000 scenarios")
    submit([capped.upload("short.csv", [b"input\n", b"a\n" * 1_999_999])], "100,000 scenarios")


def word_movers(capped: Capped) -> None:
    """`wmd` between texts of 1,000 different words and a million characters:"""
    chance, words = random.Random(1), [f"w{number:04}" for number in range(2001)]
    lines = (" ".join([word, *(f"{chance.gauss():.4f}" for _ in range(300))]) for word in words)
    (capped.folder / "vectors.txt").write_text("\n".join(["2001 300", *lines, ""]))
    reference = " ".join(words[:1000] * 166)
    instances = [[str(end), "", reference, " ".join(words[1000:end] * 166)] for end in (2000, 2001)]
    task = {"instances": instances, "metrics": [["wmd", {"vectors": "vectors.txt"}]]}
    (capped.folder / "task.json").write_text(json.dumps(task))
    score = capped.command("lab", "run", "task.json")["scores"]["wmd"]
    require((score["scored"], score["unscored"]) == (1, 1), score)


def parquet(capped: Capped) -> None:
    """Parquet that unpacks to 1 GB, or has 2,000,000 rows:"""
    arrow, writing = import_module("pyarrow"), import_module("pyarrow.parquet")

    def validate(rows: int, characters: int, refused: str = "") -> None:
        headings = "###The instruction to evaluate:", "###Response to evaluate:", "###Score Rubrics"
        prompt = f"{headings[0]} Q {headings[1]} {'a' * characters} {headings[2]}"
        thousand = arrow.Table.from_pylist(
            [
                {"messages": [{"role": "user", "content": prompt}], "orig_score": 1 + n % 5}
                for n in range(1000)
            ]
        )
        table = arrow.concat_tables([thousand] * (rows // 1000 + 1)).slice(0, rows)
        writing.write_table(table, capped.folder / "rows.parquet", row_group_size=10_000)
        capped.command("judge", "validate", "rows.parquet", "--provider=echo", "--limit=5", refused=refused)

    validate(98_000, 10_000)
    validate(1_000_000, 10_000, "1,000,000,000")
    validate(2_000_000, 1)
    validate(2_000_001, 1, "2,000,000")


CASES = (task_body, crowded_body, upload, workbook, conversation, twin_tables, word_movers, parquet)
