"""The entry point, which turns a user's mistake into one line."""

import io
import logging
import sys

import typer

from tsllm.cli.build import build
from tsllm.cli.read import read
from tsllm.cli.sources import sources
from tsllm.cli.stats import stats
from tsllm.cli.verify import verify
from tsllm.schemas.errors import UserError

app = typer.Typer(
    help="Build corpora of interleaved time series and text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (read, build, stats, verify, sources):
    app.command()(command)


def main() -> None:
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
