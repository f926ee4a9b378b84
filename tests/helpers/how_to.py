"""Runs the code blocks of a page of the manual, in their order, in the working folder."""

import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from tsllm.cli.main import app

from support import ROOT

_BLOCK = re.compile(r"```(\w+)\n(.*?)```", re.DOTALL)
_FILE_NAME = re.compile(r"# ([\w./-]+\.\w+)\n")


def run_page(page, *, flags=None, append=None, replace=None):
    """Returns what each command printed, as (command, output) pairs, and the variables of the Python blocks.

    A block whose first line is a comment such as `# recipe.yaml` is saved under that name, followed by
    `append[name]`. In `sh` blocks only the `tsllm` commands run, each with `flags[command]` added. `python` blocks
    share one namespace. `replace` maps text on the page to what the test uses instead.
    """
    text = (ROOT / page).read_text("utf-8")
    for old, new in (replace or {}).items():
        assert old in text, f"{page} does not contain {old!r}"
        text = text.replace(old, str(new))
    printed, variables = [], {}
    for language, code in _BLOCK.findall(text):
        if named := _FILE_NAME.match(code):
            Path(named[1]).write_text(code + (append or {}).get(named[1], ""), "utf-8")
        elif language == "python":
            exec(compile(code, page, "exec"), variables)
        elif language == "sh":
            printed += _run_commands(code, flags or {})
    return printed, variables


def _run_commands(code, flags):
    for line in code.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] == ["tsllm"]:
            done = CliRunner().invoke(app, [*words[1:], *flags.get(words[1], ())], catch_exceptions=False)
            assert done.exit_code == 0, f"{line}\n{done.output}"
            yield words[1], done.stdout
