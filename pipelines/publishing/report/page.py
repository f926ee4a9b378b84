"""Puts the report together."""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jinja2
import pyarrow as pa
from upath import UPath

from tsllm.pipelines.publishing.report import charts, plots
from tsllm.pipelines.publishing.report.balance import COMPARED_TEXTS, SAMPLED_ROWS, measure_balance
from tsllm.pipelines.publishing.report.gallery import gallery_items
from tsllm.schemas.card import as_yaml
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.manifest import REPORT_NAME, Manifest, Part
from tsllm.schemas.redaction import redact
from tsllm.schemas.storage import PathLike, locate

_DEFAULT_EXAMPLES = 3


def report(corpus: PathLike, out: PathLike | None = None, *, examples: int | None = None) -> UPath:
    """Writes a corpus's HTML report.

    It goes to `report.html` in the corpus unless you give `out`. It shows about `examples` examples of each part. By
    default that is three, and none of a restricted part, because a report is easily passed on.
    """
    if examples is not None and examples < 0:
        raise UserError(f"examples should be at least 0, not {examples}.")
    root = locate(corpus)
    target = locate(out) if out else root / REPORT_NAME
    if target.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{target}: give the report a name that ends in .html.")
    manifest = Manifest.read(root)

    def measure(part: Part) -> tuple[Any, Any, Any]:
        count = examples
        if count is None:
            count = 0 if part.terms == "restricted" else _DEFAULT_EXAMPLES
        try:
            lengths, balance = charts.measure_lengths(root, part), measure_balance(root, part)
            return lengths, balance, gallery_items(root, part, count) if count else []
        except (OSError, ValueError, pa.ArrowException) as error:
            raise UserError(f"Cannot read part {part.name!r}: {error!s:.200}. Run `tsllm verify {root}`.") from error

    with ThreadPoolExecutor(8) as threads:
        tallies, balances, galleries = zip(*threads.map(measure, manifest.parts), strict=True)
    parts = manifest.parts
    totals = {part.name: part.counts for part in parts}
    tasks = {part.name: charts.mixture(item for s in part.shards for item in s.tasks.items()) for part in parts}
    page = _template().render(
        name=root.name,
        manifest=manifest,
        total=manifest.counts,
        totals=totals,
        tasks=tasks,
        mixtures={
            "part": charts.mixture(totals.items()),
            "task": charts.mixture(item for own in tasks.values() for item in own.items()),
            "domain": charts.mixture((part.domain, totals[part.name]) for part in parts),
        },
        lengths=charts.summarise_lengths(parts, tallies),
        balances=dict(zip(totals, balances, strict=True)),
        sampled_rows=SAMPLED_ROWS,
        compared_texts=COMPARED_TEXTS,
        galleries=dict(zip(totals, galleries, strict=True)),
        recipe=as_yaml(redact(manifest.recipe)),
        box=f"0 0 {plots.WIDTH} {plots.HEIGHT}",
    )
    with file_errors(f"write {target}"):
        target.write_bytes(page.encode(errors="replace"))
    return target


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tsllm.pipelines.publishing.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "width": "{:.2%}".format, "share": _share, "short": _short}
    environment.filters |= {"redact": redact, "largest_first": _largest_first}
    return environment.get_template("page.html")


def _largest_first(groups: Mapping[str, Counter[str]]) -> list[tuple[str, Counter[str]]]:
    return sorted(groups.items(), key=lambda item: (-item[1].total(), item[0]))


def _share(fraction: float) -> str:
    return "<0.1%" if 0 < fraction < 0.0005 else f"{fraction:.1%}"


def _short(count: int) -> str:
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.3g}{letter}"
    return str(count)
