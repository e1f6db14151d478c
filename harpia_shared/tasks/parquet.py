"""Reading a Parquet file, which may unpack to far more than its size."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

from harpia_shared.errors import InputError, missing_extra
from harpia_shared.tasks import limits

_ROWS_AT_ONCE = 100  # a text that many rows share is stored once, so only reading shows the size


def parquet_rows(content: bytes, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Each row, with those of `columns` that the file has."""
    try:
        arrow, parquet = import_module("pyarrow"), import_module("pyarrow.parquet")
    except ImportError:
        raise missing_extra("Reading Parquet", "evaluate") from None
    try:
        yield from _rows(parquet.ParquetFile(arrow.BufferReader(content)), columns)
    except InputError:
        raise
    except (ValueError, OSError, arrow.ArrowException) as error:
        raise InputError(f"not a readable Parquet file: {error}") from None


def _rows(file: Any, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    if not file.metadata.num_rows:
        raise InputError("it has no rows")
    if file.metadata.num_rows > limits.INSTANCES:
        raise limits.exceeded("rows", limits.INSTANCES)
    present = [column for column in columns if column in file.schema_arrow.names]
    size = 0
    for batch in file.iter_batches(_ROWS_AT_ONCE, columns=present or None):
        if (size := size + batch.nbytes) > limits.FILE_BYTES:
            raise limits.exceeded("bytes when unpacked", limits.FILE_BYTES)
        yield from batch.to_pylist()
