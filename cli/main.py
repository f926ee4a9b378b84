"""The entry point, which turns a user's mistake into one line."""

import atexit
import gc
import io
import logging
import sys
from importlib import import_module

import typer

from tsllm.schemas.errors import UserError

app = typer.Typer(
    help="Build corpora of interleaved time series and text, and train models on them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
COMMANDS = (
    "sources fetch read preview build stats verify report publish export train eval backbone ask forecast backtest"
)
for name in COMMANDS.split():
    app.command()(getattr(import_module(f"tsllm.cli.{name}"), name))


def main() -> None:
    atexit.register(gc.freeze)  # or Python ends by walking all of Beam or torch, for half a second
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    log = logging.getLogger("tsllm")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="tsllm")
    except UserError as error:
        sys.exit(f"Error: {error}")
