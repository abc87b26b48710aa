"""Reading Parquet, and the Arrow files of a saved `datasets` folder. Neither can run code."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from mwpbench.errors import MwpbenchError
from mwpbench.tabular.rows import Row, check_count
from mwpbench.tabular.user_file import check_unpacked

_ROWS_PER_BATCH = 256


def columnar_rows(path: Path, *, parquet: bool) -> Iterator[Row]:
    import pyarrow

    size = count = 0
    try:
        with path.open("rb") as file:
            for batch in _parquet_batches(path, file) if parquet else pyarrow.ipc.open_stream(file):
                check_unpacked(path, size := size + batch.nbytes)
                batch.validate(full=True)
                for row in batch.to_pylist():
                    count += 1
                    cells = {k: float(v) if isinstance(v, Decimal) else v for k, v in row.items()}
                    yield Row.of(path, f"row {count}", cells)
    except (OSError, OverflowError, ValueError, pyarrow.ArrowException) as error:
        kind = "Parquet" if parquet else "Arrow"
        raise MwpbenchError(f"{path}: a damaged {kind} file ({error})") from None


def _parquet_batches(path: Path, file: Any) -> Iterator[Any]:
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(file)
    check_count(path, table.metadata.num_rows)
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    check_unpacked(path, sum(group.total_byte_size for group in groups))
    return table.iter_batches(_ROWS_PER_BATCH)
