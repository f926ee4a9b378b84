"""The dataset card, whose header lets `datasets.load_dataset` find each part."""

import hashlib
import json
import re

from tsllm.schemas.manifest import Counts, Manifest, Part

CARD_NAME = "README.md"
_SEAL = re.compile(r"<!-- written by tsllm build: (\w+) -->\s*\Z")


def write_card(manifest: Manifest) -> str:
    """The card's text. Its last line is a checksum, so that a build never overwrites a user's edits."""
    lines = ["---", "tags: [time-series, tsllm]", "configs:"]
    for part in manifest.parts:
        lines += [f"- config_name: {json.dumps(part.name)}", f"  description: {_content_id(part)}", "  data_files:"]
        for split in part.splits:
            lines += [f"  - split: {split}", f"    path: {json.dumps(f'{part.name}/{split}/*.parquet')}"]
    lines += [
        "---",
        "",
        "# Interleaved time series and text",
        "",
        f"Built with tsllm {manifest.tsllm_version}. Each row is a conversation: `messages` holds text parts and",
        "series parts, and a series part is an index into the row's `series`. `manifest.json` has the recipe,",
        "every shard's checksum and the count of all that was dropped.",
        "",
        "```python",
        f'datasets.load_dataset("<this folder or repository>", "{manifest.parts[0].name}")',
        "```",
        "",
        "| part | task | examples | text tokens | series tokens | response tokens |",
        "|---|---|--:|--:|--:|--:|",
        *(_row(part.name, part.task, part.counts) for part in manifest.parts),
        _row("total", "", manifest.counts),
        "",
        "| part | source | licence | citation |",
        "|---|---|---|---|",
        *(_cells(part.name, part.source, part.licence, part.citation) for part in manifest.parts),
        "",
        "",
    ]
    body = "\n".join(lines)
    return f"{body}<!-- written by tsllm build: {_checksum(body)} -->\n"


def is_unedited(card: str) -> bool:
    card = card.replace("\r\n", "\n")
    seal = _SEAL.search(card)
    return seal is not None and seal[1] == _checksum(card[: seal.start()])


def _content_id(part: Part) -> str:
    """`datasets` keys its cache on the header, and would otherwise serve an earlier build's rows."""
    return "content " + _checksum("".join(shard.sha256 for shard in part.shards))


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _row(name: str, task: str, counts: Counts) -> str:
    return _cells(name, task, *(f"{count:,}" for count in counts.model_dump().values()))


def _cells(*cells: str) -> str:
    escaped = (re.sub(r"([\\|<>\[\]`*])", r"\\\1", " ".join(cell.split())) for cell in cells)
    return f"| {' | '.join(escaped)} |"
