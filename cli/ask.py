import sys
from typing import Annotated

import typer

from tsllm.cli.forecast import TableFile
from tsllm.cli.read import SourceOptions, parse_options


def ask(
    model: Annotated[str, typer.Argument(help="nano, a folder that `tsllm train` wrote, or such a model on the Hub.")],
    file: TableFile,
    question: str,
    choice: Annotated[list[str] | None, typer.Option(help="An answer to choose from. Repeatable.")] = None,
    last: Annotated[int | None, typer.Option(min=1, help="Show only this many of the latest steps.")] = None,
    max_tokens: Annotated[int, typer.Option(min=1, help="The longest reply.")] = 256,
    temperature: Annotated[float, typer.Option(min=0, help="0 takes the likeliest word.")] = 0.0,
    option: SourceOptions = None,
) -> None:
    """Ask a question about a table's series. A table of several items gets an answer for each."""
    from tsllm import sources
    from tsllm.model import option_labels, question_prompt
    from tsllm.model.files import find_model
    from tsllm.model.forecasts import item_of
    from tsllm.model.loading import load_finetuned
    from tsllm.model.repertoire import Repertoire

    records = list(sources.read("table", **{"path": file} | parse_options(option)))
    if repertoire := Repertoire.read(find_model(model)):
        if (known := repertoire.match(question)) is None:
            print(repertoire.refusal())
            return
        if not choice:
            loaded = load_finetuned(model)
            print(known.text)
            for record in records:
                for name, answer in repertoire.answer(loaded, known, record, last):
                    subject = " ".join(filter(None, [item_of(record) if len(records) > 1 else "", name]))
                    print(f"{subject}: {answer}" if subject else answer)
            return

    prompts = [question_prompt(record, question, choice or (), last=last) for record in records]
    if choice:
        labels = option_labels(choice)
        chosen = load_finetuned(model).choose(prompts, [labels] * len(prompts))
        answers = [choice[labels.index(label)] for label in chosen]
    else:
        replies = load_finetuned(model).generate(prompts, max_tokens=max_tokens, temperature=temperature)
        answers = [str(reply) for reply in replies]
        if cut := sum(not reply.finished for reply in replies):
            print(f"{cut} of {len(replies)} replies were cut off by --max-tokens or the context.", file=sys.stderr)
    for record, answer in zip(records, answers, strict=True):
        print(f"{item_of(record)}: {answer}" if len(records) > 1 else answer)
