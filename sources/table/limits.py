"""How much of a table is held in memory at once, and how large a table may be."""

from tsllm.schemas.errors import UserError

BLOCK_BYTES = 16 << 20
CELL_BYTES = 16  # what a cell is taken to weigh, beside its text

MAX_FILE_BYTES = 4 << 30  # unpacked
MAX_WORKBOOK_BYTES = 2 << 30  # unpacked; a sheet is loaded whole
MAX_FILE_CELLS = 1_000_000_000
MAX_SERIES_CELLS = 50_000_000  # a record is held whole
MAX_COLUMNS = 20_000
MAX_LINE_CHARACTERS = 64 << 20
MAX_GAP_RATIO = 1000  # steps of a series for each of its rows


def too_large(what: str, remedy: str = "Split it into several files in one folder.") -> UserError:
    return UserError(f"the file is past the limit of {what}. {remedy}")


def check_bytes(size: int, most: int) -> None:
    if size > most:
        raise too_large(f"{most >> 20:,} MiB unpacked")


def check_cells(count: int) -> None:
    if count > MAX_FILE_CELLS:
        raise too_large(f"{MAX_FILE_CELLS:,} cells")


def check_series_cells(count: int) -> None:
    if count > MAX_SERIES_CELLS:
        remedy = "Choose fewer `values`, name an `id` column, or split it into several files in one folder."
        raise too_large(f"{MAX_SERIES_CELLS:,} cells for one series", remedy)


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise too_large(f"{MAX_COLUMNS:,} columns", "Give each value a row, or each series a list in one cell.")
