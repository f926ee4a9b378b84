"""What a hold-out protects follows from the type of a source's split rule, and not from its wording."""

import pytest

from tsllm.schemas.record import Channel, Record
from tsllm.sources import Chunk, Source


def protected(rule):
    class Patients(Source):
        def inputs(self):
            return [Chunk("patients")]

        def read(self, chunk):
            for split in ("train", "validation", "test"):
                yield Record(split, "patients", [Channel("x", [1, 2])], split=split)

        def split_rule(self, chunk):
            return rule

    return [record.id for record in Patients().test_records_of(Chunk("patients"))]


@pytest.mark.parametrize("words", ["by patient", "by patient, 80/10/10", "not officially"])
def test_a_rule_in_a_plug_ins_own_words_protects_everything(words):
    assert protected(words) == ["train", "validation", "test"]


def test_only_an_official_split_narrows_a_hold_out_to_its_test_cases():
    from tsllm.sources import OfficialSplit, SplitRule

    assert protected(SplitRule("patient")) == ["train", "validation", "test"]
    assert protected(OfficialSplit("the column '0.8/0.1/0.1'")) == ["test"]
