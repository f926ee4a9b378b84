"""The dataset card, whose header lets `datasets.load_dataset` find each part."""

import hashlib
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tsllm.schemas.corpus_format import SPLITS
from tsllm.schemas.manifest import Counts, Manifest, Part
from tsllm.schemas.redaction import redact

CARD_NAME = "README.md"
_CHECKSUM_LINE = re.compile(r"<!-- written by tsllm: (\w+) -->\n?")
_SIZES = ("1K", "10K", "100K", "1M", "10M", "100M", "1B", "10B", "100B", "1T")


def write_card(manifest: Manifest, repository: str = "<this folder or repository>") -> str:
    """Returns the text of a corpus's README.md, with a `datasets` config for each part."""
    rows: list[list[str | int]] = [[part.name, part.domain, part.task, *_figures([part])] for part in manifest.parts]
    rows.append(["total", "", "", *_figures(manifest.parts)])
    lines = [
        *_header(manifest),
        "# Interleaved time series and text",
        "",
        f"Built with tsllm {manifest.tsllm_version}. Each row is a conversation: `messages` holds text parts and",
        "series parts, and a series part is an index into the row's `series`, which holds raw values.",
        "`manifest.json` has every shard's checksum and the count of all that was dropped.",
        "",
        "```python",
        f'datasets.load_dataset("{repository}", "{manifest.parts[0].name}")',
        "```",
        "",
        "## Statistics",
        "",
        "A series token is 32 points of one channel. Response tokens are the assistant's share of the other two.",
        "",
        *table(["part", "domain", "task", *SPLITS, "text tokens", "series tokens", "response tokens"], rows),
        *sources_section(manifest.parts),
        *_model_written(manifest),
        "## Recipe",
        "",
        "Paths are cut to their last name.",
        "",
        *fenced_yaml(redact(manifest.recipe)),
    ]
    return with_checksum(lines)


def sources_section(parts: Sequence[Part]) -> list[str]:
    """The terms, licence and citation of each part, which go wherever its rows go."""
    rows = [[part.name, part.source, part.terms, part.licence, part.citation] for part in parts]
    return [
        "## Sources",
        "",
        "Each part keeps the licence of its source. Please cite the sources of the parts that you use.",
        "",
        *table(["part", "source", "terms", "licence", "citation"], rows),
        *_notices(parts),
    ]


def _header(manifest: Manifest) -> list[str]:
    below = sum(manifest.counts.examples >= 10**power for power in range(3, 12))
    size = f"{_SIZES[below - 1]}<n<{_SIZES[below]}" if below else "n<1K"
    # The Hub wants a name in lower case beside `other`. The section "Sources" gives each part's licence.
    lines = ["---", "license: other", "license_name: per-source"]
    lines += ["tags: [time-series, tsllm]", f"size_categories: [{size}]", "configs:"]
    for part in manifest.parts:
        lines += [f"- config_name: {json.dumps(part.name)}", f"  description: {_content_id(part)}", "  data_files:"]
        for split in part.splits:
            lines += [f"  - split: {split}", f"    path: {json.dumps(f'{part.name}/{split}/*.parquet')}"]
    return [*lines, "---", ""]


def _content_id(part: Part) -> str:
    """`datasets` keys its cache on the header, and would otherwise serve an earlier build's rows."""
    return "content " + _checksum("".join(shard.sha256 for shard in part.shards))


def _figures(parts: Sequence[Part]) -> list[int]:
    shards = [shard for part in parts for shard in part.shards]
    total = Counts.sum(shard.counts for shard in shards)
    examples = [sum(shard.counts.examples for shard in shards if shard.split == split) for split in SPLITS]
    return [*examples, total.text_tokens, total.series_tokens, total.response_tokens]


def _notices(parts: Sequence[Part]) -> list[str]:
    lines = [f"- {_plain(part.name)}: {_plain(redact(notice))}" for part in parts for notice in part.notices]
    return [*lines, ""] if lines else []


def _model_written(manifest: Manifest) -> list[str]:
    models = {teacher.get("name"): teacher.get("model") for teacher in manifest.recipe.get("teachers", [])}
    rows = [
        [part.name, redact(models.get(name) or name), work.accepted, work.unchecked, sum(work.rejected.values())]
        for part in manifest.parts
        for name, work in part.teachers.items()
    ]
    if not rows:
        return ["## Model-written parts", "", "None: this build called no language model.", ""]
    return [
        "## Model-written parts",
        "",
        "A language model wrote answers or prompts of these parts, and its provider's terms may apply. Unchecked",
        "answers hold no claim that could be tested against the series. Rejected ones are not in the corpus.",
        "",
        *table(["part", "model", "accepted", "of them unchecked", "rejected"], rows),
    ]


def table(header: Sequence[str], rows: Sequence[Sequence[str | int]]) -> list[str]:
    """Returns the lines of a Markdown table, with any markup in the cells escaped."""

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = line("---" if isinstance(cell, str) else "--:" for cell in rows[0])
    body = (line(_plain(cell) if isinstance(cell, str) else f"{cell:,}" for cell in row) for row in rows)
    return [line(header), rule, *body, ""]


def _plain(text: str) -> str:
    return re.sub(r"([\\|<>\[\]`*])", r"\\\1", " ".join(text.split()))


def as_yaml(content: Any) -> str:
    """Returns the content as YAML, with its keys in their own order."""
    from ruamel.yaml import YAML  # slow to import, and checking a corpus has no use for it

    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.width = 120
    yaml.dump(content, text)
    return text.getvalue()


def fenced_yaml(content: Any) -> list[str]:
    """Returns the lines of a Markdown code block that no backticks in the content can close."""
    text = as_yaml(content)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return [f"{fence}yaml", text.rstrip("\n"), fence, ""]


def with_checksum(lines: Sequence[str]) -> str:
    """Joins a card's lines and appends their checksum, so that a user's edits are never overwritten unnoticed."""
    body = "\n".join([*lines, ""])
    return f"{body}<!-- written by tsllm: {_checksum(body)} -->\n"


def added_text(card: str) -> str | None:
    """Returns what the user wrote below the checksum line, or None if anything above it was edited."""
    card = card.replace("\r\n", "\n")
    intact = (found for found in _CHECKSUM_LINE.finditer(card) if found[1] == _checksum(card[: found.start()]))
    return next((card[found.end() :] for found in intact), None)


def is_unedited(card: str) -> bool:
    """Returns whether the card is exactly as tsllm wrote it."""
    added = added_text(card)
    return added is not None and not added.strip()


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


# Its pattern matches nothing, so `load_dataset` fails instead of loading half a corpus.
UNFINISHED_CARD = with_checksum(
    [
        *("---", "viewer: false", "configs:", "- config_name: unfinished", "  data_files: unfinished/*", "---"),
        "",
        "The files are being replaced, or that was interrupted. The same `tsllm` command finishes it.",
    ]
)
