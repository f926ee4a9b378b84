"""The recipe of the paper builds from the real samples."""

import socket

import pytest

from tsllm import pipelines

from support import manifest_of, run_tsllm

FOLDERS = {
    "context_is_key": "context_is_key",
    "ecg_qa": "ecg-qa",
    "gift_eval": "gift_eval_repackaged",
    "gift_pretrain": "pretrain_repackaged",
    "msl": "msl-smap/telemanom",
    "news_stocks": "news_stocks",
    "psm": "psm",
    "ptbxl": "ptb-xl/1.0.1",
    "smap": "msl-smap/telemanom",
    "smd": "smd",
    "time_mmd": "time_mmd",
    "time_series_exam": "timeseriesexam",
    "ttc": "ttc",
    "ucr": "ucr/UCRArchive_2018",
    "uea": "uea/Multivariate_ts",
}


@pytest.mark.slow
def test_a_thousandth_of_the_paper_builds_from_the_samples(samples, tokenizer, tmp_path):
    data, corpus = tmp_path / "data", tmp_path / "corpus"
    data.mkdir()
    for kind, folder in FOLDERS.items():
        (data / kind).symlink_to(samples / folder)
    with socket.socket() as no_teacher:  # holds a port, and accepts no connection
        no_teacher.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{no_teacher.getsockname()[1]}/v1"
        changes = ["--set", f"tokenizer={tokenizer}", "--set", f"teachers.*.base_url={address}"]
        done = run_tsllm(
            "build", "paper", "--data", data, "--skip-missing", "--scale", 0.001, "--out", corpus, *changes
        )
    assert done.returncode == 0, done.stderr
    assert "Skipping part 'monster'" in done.stderr and "Skipping part 'synthetic-open-qa'" in done.stderr
    assert pipelines.verify(corpus) == []
    manifest = manifest_of(corpus)
    assert {part["source"] for part in manifest["parts"]} >= FOLDERS.keys() - {
        "context_is_key",
        "gift_eval",
        "time_series_exam",
    }
    assert len(manifest["recipe"]["holdout"]) == 5
    assert pipelines.stats(corpus)["parts"]["synthetic-foundations"]["requested"] == 4000
    assert pipelines.stats(corpus)["parts"]["time-mmd"]["examples"] < 20  # it has no size, and thousands in full
