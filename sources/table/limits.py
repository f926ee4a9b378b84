"""How much of a table is held in memory at once, and how large a table may be."""

from tsllm.schemas.errors import UserError

BLOCK_BYTES = 4 << 20  # of a text file
BLOCK_CELLS = 1 << 19  # of any other file
PIECE_CELLS = 1 << 21  # about how many are turned into records at a time
KEPT_CELLS = 1 << 24  # that `records` holds between scanning and reading, to parse them only once

MAX_FILE_BYTES = 4 << 30  # unpacked
MAX_WORKBOOK_BYTES = 2 << 30  # unpacked; a sheet is loaded whole
MAX_FILE_CELLS = 1_000_000_000
MAX_SERIES_CELLS = 50_000_000  # a record is held whole
MAX_COLUMNS = 20_000
MAX_LINE_CHARACTERS = 64 << 20
MAX_EMPTY_ROWS = 2_000_000  # a spreadsheet may save a million below its table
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


def check_empty_rows(count: int) -> None:
    if count > MAX_EMPTY_ROWS:
        raise too_large(f"{MAX_EMPTY_ROWS:,} empty rows, comments or repeated headers", "Remove them.")


def check_line(length: int) -> None:
    if length > MAX_LINE_CHARACTERS:
        raise too_large(f"{MAX_LINE_CHARACTERS:,} characters on one line", "Is it a table?")


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise too_large(f"{MAX_COLUMNS:,} columns", "Give each value a row, or each series a list in one cell.")
