import sys
from collections.abc import Iterator
from contextlib import suppress

from tsllm.cli import ask as shared
from tsllm.cli.read import SourceOptions
from tsllm.schemas.errors import UserError, listing


def chat(
    model: shared.ModelName,
    file: shared.DataFile,
    task: shared.TaskName = None,
    template: shared.Template = None,
    source: shared.SourceKind = None,
    item: shared.Item = None,
    last: shared.Last = None,
    max_tokens: shared.MaxTokens = 256,
    temperature: shared.Temperature = 0.0,
    option: SourceOptions = None,
) -> None:
    """Ask one question after another about the series in a file. The model sees its earlier answers.

    Each line of the input is a question. `/new` forgets the earlier ones, and `/quit` or Ctrl-D ends the chat.
    """
    from tsllm.model.asking import Turn
    from tsllm.model.extras import require_extra
    from tsllm.model.forecasts import item_of

    require_extra("train")
    records, wording = shared.read_items(file, source, item, option), shared.read_wording(template)
    if len(records) != 1:
        raise UserError(
            f"{file} has {len(records):,} items: {listing(map(item_of, records))}. Choose one with --item."
        )
    from tsllm.model.loading import load_finetuned

    loaded = load_finetuned(model)
    earlier: list[Turn] = []
    for question in _questions():
        if question == "/new":
            earlier = []
            continue
        try:
            answer = loaded.ask(
                records,
                question,
                earlier=earlier,
                task=task,
                wording=wording,
                last=last,
                max_tokens=max_tokens,
                temperature=temperature,
            )
        except UserError as error:
            print(f"Error: {error}", file=sys.stderr)
        else:
            print(answer, flush=True)
            earlier.append(Turn(question, answer))


def _questions() -> Iterator[str]:
    if is_terminal := sys.stdin.isatty():
        print("Ask a question. /new starts afresh, and /quit ends.", file=sys.stderr)
        with suppress(ImportError):
            import readline  # noqa: F401 (gives `input` its line editing)
    with suppress(EOFError):
        while (line := input("> " if is_terminal else "").strip()) != "/quit":
            if line:
                yield line
