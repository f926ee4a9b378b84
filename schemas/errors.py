"""The errors that users see."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_CLOUD_CLIENTS = ("aiobotocore", "aiohttp", "botocore", "gcsfs", "google")  # their errors are no OSErrors


class UserError(Exception):
    """A problem that the user can fix. The message names the cause and the remedy, in a line or two."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists the choices when none is near."""
    known = list(choices)
    by_lower = {choice.lower(): choice for choice in known}
    if nearest := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[nearest[0]]!r}?"
    return f"Choose from: {listing(known, 24)}."


def listing(items: Iterable[object], most: int = 5) -> str:
    """Joins up to `most` items with commas, and says how many more there are."""
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def excerpt(value: object) -> str:
    """Shortens a value from the user's file for an error message."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return repr(text if len(text) <= 40 else text[:37] + "...")


@contextmanager
def located(where: object) -> Iterator[None]:
    """Puts `where` before the message of any UserError."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{where}: {error}") from error


@contextmanager
def file_errors(action: str) -> Iterator[None]:
    """Reports a full disk, a missing permission and the like as `Cannot <action>: <reason>`."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot {action}: {error.strerror or error}.") from error
    except Exception as error:
        if type(error).__module__.partition(".")[0] not in _CLOUD_CLIENTS:
            raise
        raise UserError(f"Cannot {action}: {error!s:.200}. Check the connection and your credentials.") from error
