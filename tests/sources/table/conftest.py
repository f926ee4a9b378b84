import re

import pytest

from tsllm.schemas.options import parse_yaml

from readers_support import lines, read, refusal, write


@pytest.fixture
def table(tmp_path):
    """Reads these rows as a CSV file."""
    return lambda *rows, **options: read("table", write(tmp_path / "t.csv", lines(*rows)), **options)


@pytest.fixture
def refused(tmp_path):
    """The error for these rows as a CSV file."""
    return lambda *rows, **options: refusal("table", write(tmp_path / "t.csv", lines(*rows)), **options)


@pytest.fixture
def offered(refused):
    """The remedies in the error for these rows, as a user would paste them."""

    def remedies(*rows, **options):
        choices = refused(*rows, **options).rpartition(" Set ")[2].split(", or `")
        settings = (re.findall(r"(\w+: [^`]*)`", choice) for choice in choices)
        return [parse_yaml("\n".join(lines), "remedy") for lines in settings]

    return remedies


@pytest.fixture
def dropped():
    """What a source counts as left out, by reason."""
    from collections import Counter

    from tsllm.sources.table.source import Table

    def count(path, **options):
        source = Table(path=str(path), **options)
        chunks = source.settle([chunk for whole in source.inputs() for chunk in source.chunks_of(whole)])
        records = [record for chunk in chunks for record in source.records_of(chunk)]
        return sum((Counter(each.dropped) for each in [*chunks, *records]), Counter())

    return count
