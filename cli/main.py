"""The entry point, which turns a user's mistake into one line."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
from collections import Counter
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from tsllm.schemas.errors import UserError

COMMANDS = [
    *("sources", "fetch", "read", "inspect", "describe", "recipe", "preview"),
    *("build", "stats", "verify", "report", "publish", "export"),
    *("train", "eval", "ablate", "backbone", "ask", "chat", "forecast", "backtest", "serve"),
]


class StrictCommand(TyperCommand):
    """A command that refuses a flag or a source's option given twice, where Click would silently keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(given).items():
            if count == 1 or not isinstance(option, TyperOption) or option.is_flag or option.count:
                continue
            if not option.multiple:
                raise UserError(f"{option.opts[0]} is given {count} times, but takes one value. Give it once.")
            if "--option" in option.opts:
                key, times = Counter(pair.partition("=")[0] for pair in values[option.name or ""]).most_common(1)[0]
                if times > 1:
                    raise UserError(f"{option.opts[0]} sets {key} {times} times. Set it once; a list is [a, b].")
        return super().parse_args(ctx, args)


class LazyGroup(TyperGroup):
    """Imports and sets up only the command that runs, which takes a fraction of the time that all of them take."""

    def list_commands(self, ctx: Any) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:  # for a typo, all are possible suggestions
            single = typer.Typer(add_completion=False, rich_markup_mode=None)
            single.command(cls=StrictCommand)(getattr(import_module(f"tsllm.cli.{name}"), name))
            self.add_command(typer.main.get_command(single))
        return super().get_command(ctx, cmd_name)


app = typer.Typer(
    cls=LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tsllm {version('tsllm')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Build corpora of interleaved time series and text, and train models on them."""


def main() -> None:
    """Runs the command line. A user's mistake ends it with one line on stderr and exit status 1."""
    gc.set_threshold(200_000)  # or imports and builds spend a tenth of their time looking for cycles
    atexit.register(gc.freeze)  # or Python ends by walking all of Beam or torch, for half a second
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "true")  # or it opens every installed package to find some
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("tsllm")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        _run()
    except UserError as error:
        sys.exit(f"Error: {error}")
    except RecursionError as error:
        if "JSON" not in str(error):
            raise
        sys.exit(f"Error: A JSON file is damaged, or nested more than about {sys.getrecursionlimit():,} deep.")
    except BrokenPipeError:  # the reader, such as `head`, has what it wants
        sys.exit(1)
    except OSError as error:
        if error.errno is None:  # a library's own error, whose traceback is needed
            raise
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        subject = error.filename or ("Cannot write the output" if is_full else "A system call failed")
        sys.exit(f"Error: {subject}: {error.strerror}.")


def _run() -> None:
    if sys.stdout is None:
        raise UserError("Standard output is closed. To discard the output, send it to /dev/null.")
    for argument in sys.argv[1:]:
        if argument != (shown := os.fsencode(argument).decode(sys.getfilesystemencoding(), "backslashreplace")):
            raise UserError(f"{shown} is not valid UTF-8. If it names a file, rename the file.")
    try:
        app(prog_name="tsllm")
    finally:
        _flush_stdout()


def _flush_stdout() -> None:
    """Left to the interpreter's exit, a failure would be printed as an ignored exception."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # takes what is still in the buffer
        raise
