import numpy as np

from support import examples, part, text_of, walks, write_tsf


def test_windows_hold_each_value_once_and_never_cross_a_cut(tmp_path, build):
    series = walks(1, 1000)
    rows = examples(build(part("a", write_tsf(tmp_path / "a.tsf", series), {"kind": "raw", "length": 300})))
    windows = sorted((row.series[0] for row in rows), key=lambda one: one.offset)
    assert [one.offset for one in windows] == [0, 300, 600, 800, 900]
    assert np.concatenate([one.values for one in windows]).tolist() == series["s0_0"].tolist()
    assert all(row.response_tokens == 0 and "<0>" in text_of(row, "user") for row in rows)
