import re

import pytest

from tsllm import sources
from tsllm.sources.ttc import Ttc

from support import examples, part, text_of
from texts_support import write_ttc


def test_each_patient_is_a_record_whose_target_is_the_heart_rate(tmp_path):
    write_ttc(tmp_path)
    first, second = sources.read("ttc", tmp_path, include="medical")
    assert (first.entities, second.entities) == (("mimic-iii:patient:12",), ("mimic-iii:patient:7",))
    assert [(c.name, c.role) for c in first.channels] == [("heart rate", "target"), ("SaO2", "past_covariate")]
    assert (first.cuts, first.texts[3]) == ((80, 90), (3, "Note of 2014-01-04."))


def test_only_the_medical_part_is_restricted_and_credentialed(tmp_path):
    write_ttc(tmp_path)
    both, climate = Ttc(path=str(tmp_path), terms="open"), Ttc(path=str(tmp_path), exclude="medical")
    assert (both.provenance().terms, both.provenance().credentialed) == ("restricted", True)
    assert (climate.provenance().terms, climate.provenance().credentialed) == ("unknown", False)


def test_the_sample_has_the_known_values(samples):
    [record] = sources.read("ttc", samples / "ttc")
    assert (record.length, record.cuts, len(record.texts)) == (730, (584, 657), 730)
    assert record.channels[0].values.mean() == pytest.approx(58.72, abs=0.005)
    assert [channel.role for channel in record.channels] == ["target", *["past_covariate"] * 3]
    assert sum("\n" in text for _, text in record.texts) == 79  # one more has a line break only at its end


def test_a_forecast_discussion_is_shown_only_for_days_before_the_origin(samples, build):
    found = examples(build(part("ttc", {"kind": "ttc", "path": samples / "ttc"}, "contextual_forecasting")))
    [record] = sources.read("ttc", samples / "ttc")
    written = {record.time_at(step)[:10]: text for step, text in record.texts}
    assert len(found) > 150
    for example in found:
        shown = re.findall(r"^- (\d{4}-\d\d-\d\d): (.{60})", text_of(example, "user"), re.MULTILINE)
        assert shown and all(
            written[day].startswith(text) and day < example.series[-1].start[:10] for day, text in shown
        )
