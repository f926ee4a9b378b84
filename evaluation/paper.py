"""The TsLLM paper's tables of results, measured on the data that is available, beside the published figures."""

import re
from collections.abc import Sequence
from importlib import resources
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter
from upath import UPath

from tsllm.evaluation.benchmarks import benchmark_class
from tsllm.evaluation.running import evaluate, folder_names, model_names
from tsllm.evaluation.scores import Result
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.options import Options, parse_yaml
from tsllm.schemas.storage import PathLike, locate
from tsllm.sources.fetching import how_to_get

FEW_SHOTS = 8


class _Row(Options):
    label: str
    metric: str
    by: tuple[str, ...] = ()
    paper: tuple[float, ...]
    rival: tuple[str, float]


class _Table(Options):
    number: int
    title: str
    benchmark: str | None = None
    scale: float = 1
    shots: tuple[int | Literal["few"], ...] = (0,)
    whole: tuple[int, Literal["cases", "groups", "subgroups"], str] = (0, "cases", "cases")
    note: str | None = None
    rows: tuple[_Row, ...] = ()


class PaperRow(BaseModel):
    """One figure of the paper, and the same figure for each model, or None where it was not measured."""

    label: str
    shots: int
    measured: dict[str, float | None]
    paper: float
    rival: str  # the best other method in the paper's row
    rival_figure: float


class PaperTable(BaseModel):
    """One of the paper's tables. If it was skipped it has no rows, and its `notes` say why."""

    number: int
    title: str
    data: str | None = None
    rows: list[PaperRow] = []
    is_whole: bool = False  # every run scored the whole benchmark
    notes: list[str] = []
    results: list[Result] = []


class PaperReport(BaseModel):
    """The tables that `evaluate_paper` measured, and the files that it wrote."""

    tables: list[PaperTable]
    files: list[str] = []


def evaluate_paper(
    root: PathLike,
    models: PathLike | Sequence[PathLike],
    *,
    shots: int = FEW_SHOTS,
    limit: int | None = None,
    out: PathLike | None = None,
    progress: bool = True,
) -> PaperReport:
    """Measures the paper's tables whose data is in `root`.

    Each dataset lies in a folder that is named after its source.

    `shots` is for the columns that the paper calls few-shot, and `limit` applies to each run. `out` gets
    `paper.json`, and a folder with the files of each run.
    """
    names = model_names(models)
    with file_errors(f"open {root}"):
        folders = sorted((folder for folder in locate(root).iterdir() if folder.is_dir()), key=str)
    text = (resources.files("tsllm.evaluation") / "paper.yaml").read_text(encoding="utf-8")
    report = PaperReport(tables=[])
    for published in TypeAdapter(list[_Table]).validate_python(parse_yaml(text, "paper.yaml")):
        table = PaperTable(number=published.number, title=published.title)
        report.tables.append(table)
        if published.benchmark is None:
            table.notes.append(str(published.note))
            continue
        try:
            table.data = _data_of(published.benchmark, folders, root)
        except UserError as error:
            table.notes.append(str(error))
            continue
        _measure(table, published, names, shots, limit, out, progress)
    if not any(table.rows for table in report.tables):
        reasons = "".join(f"\n  Table {table.number}: {table.notes[0]}" for table in report.tables)
        raise UserError(f"none of the paper's tables could be measured.{reasons}")
    if out is not None:
        report.files = [str(file := locate(out) / "paper.json")]
        with file_errors(f"write to {out}"):
            file.write_text(report.model_dump_json(indent=1), encoding="utf-8")
    return report


def _data_of(benchmark: str, folders: Sequence[UPath], root: PathLike) -> str:
    """`ecg_qa` may also lie in `ECG-QA` or `ecg-qa-1.0.2`. The first such folder that the source can list counts."""

    def letters(name: str) -> str:
        return re.sub("[^a-z]", "", name.lower())

    errors = []
    for folder in folders:
        if letters(folder.name).startswith(letters(benchmark)):
            try:
                benchmark_class(benchmark).of(benchmark, str(folder), {}).datasets()
                return str(folder)
            except UserError as error:
                errors.append(error)
    raise errors[0] if errors else UserError(f"{root} has no folder {benchmark}. {how_to_get(benchmark)}")


def _measure(
    table: PaperTable,
    published: _Table,
    models: Sequence[str],
    few: int,
    limit: int | None,
    out: PathLike | None,
    progress: bool,
) -> None:
    """A model that cannot do a benchmark costs the other models and tables nothing."""
    benchmark = str(published.benchmark)
    for column, shots in enumerate(few if shots == "few" else shots for shots in published.shots):
        results = {}
        for model, name in zip(models, folder_names(models), strict=True):
            folder = (
                None if out is None else locate(out) / (f"{benchmark}-{shots}-shot" if shots else benchmark) / name
            )
            options: dict[str, Any] = {"shots": shots} if shots else {}
            try:
                results[model] = evaluate(
                    benchmark, str(table.data), model, limit=limit, out=folder, progress=progress, **options
                )
            except UserError as error:
                table.notes.append(f"Not measured for {model}: {error}")
        table.results += results.values()
        table.rows += [
            PaperRow(
                label=row.label,
                shots=shots,
                measured={model: _figure(results.get(model), row, published.scale) for model in models},
                paper=row.paper[column],
                rival=row.rival[0],
                rival_figure=row.rival[1],
            )
            for row in (published.rows if results else ())
        ]
    empty = [row for row in table.rows if all(figure is None for figure in row.measured.values())]
    table.rows = [row for row in table.rows if row not in empty]
    measured = {row.label for row in table.rows}
    if absent := dict.fromkeys(row.label for row in empty if row.label not in measured):
        table.notes.append(f"The data has no case for: {', '.join(absent)}.")
    if table.rows:
        whole, counted, noun = published.whole
        size = min(_size(result, counted) for result in table.results)
        table.is_whole = size >= whole and limit is None
        if not table.is_whole:
            cut = f", and at most {limit:,} cases" if limit and counted != "cases" else ""
            table.notes.append(f"A sample, so not comparable: {size:,} of the benchmark's {whole:,} {noun}{cut}.")
        if "few" in published.shots:
            table.notes.append(f"The paper does not say how many shots are a few. Here they are {few}.")
        table.notes += [published.note] if published.note else []
    for result in table.results:
        if result.overlap.found:
            table.notes.append(f"{result.model} overlaps the test data. {result.overlap.basis}")
        if share := result.metrics.get("unparsable"):
            table.notes.append(f"{share:.1%} of the answers of {result.model} could not be read, and count as wrong.")
    table.notes = list(dict.fromkeys(table.notes))


def _figure(result: Result | None, row: _Row, scale: float) -> float | None:
    if result is None:
        return None
    groups = [result.by.get(group, {}) for group in row.by] or [result.metrics]
    return scale * fmean(own[row.metric] for own in groups) if all(row.metric in own for own in groups) else None


def _size(result: Result, counted: str) -> int:
    """Subgroups are those with a slash in their name, such as GIFT-Eval's configurations."""
    return result.samples if counted == "cases" else sum(counted == "groups" or "/" in group for group in result.by)
