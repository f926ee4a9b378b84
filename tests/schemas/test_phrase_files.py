from tsllm.schemas.options import parse_phrases, parse_yaml

from support import ROOT


def test_the_quick_parser_reads_every_file_of_phrases_as_the_strict_one_does():
    texts = {file: file.read_text("utf-8") for file in (ROOT / "templates").rglob("*.yaml")}
    assert texts
    for file, text in texts.items():
        assert parse_phrases(text) == parse_yaml(text, file.name), file
