"""Builds a corpus with all test data held out, trains a model on it, and scores that. See docs/experiment.md."""

import argparse
import logging
import os
import time
from pathlib import Path

from scoring import public_scorings, score

from tsllm import pipelines
from tsllm.model import train
from tsllm.schemas.errors import UserError
from tsllm.schemas.options import parse_yaml

HERE = Path(__file__).parent


def recipe(samples):
    content = parse_yaml((HERE / "recipe.yaml").read_text("utf-8"), "recipe.yaml")
    for source in (*content["holdout"], *(part["source"] for part in content["parts"])):
        if "path" in source:
            source["path"] = str(samples / source["path"])
    for part in content["parts"]:
        if "templates" in part["task"]:
            part["task"] = part["task"] | {"templates": str(HERE / part["task"]["templates"])}
    return content


def scorings(samples, corpus, split):
    """For each: the benchmark, its data, its options, and the metrics to print."""
    own = ("corpus", corpus)
    found = {
        "ten families": (*own, {"parts": "ten-families"}, ["accuracy"]),
        "ten families, blind": (*own, {"parts": "ten-families", "blind": True}, ["accuracy", "chance"]),
        "ten families, new wording": (*own, {"parts": "new-wording"}, ["accuracy"]),
        "all families": (*own, {"parts": "all-families"}, ["accuracy", "chance"]),
        "announced events": (*own, {"parts": "events"}, ["nmae", "nmae_without_text", "text_gain"]),
        "gift_eval": (
            "gift_eval",
            samples / "gift_eval_repackaged",
            {"validation_windows": 4},
            ["relative_mase", "relative_crps"],
        ),
    }
    for *_, options, _ in found.values():
        options["split"] = split
    if split == "validation":
        return found
    found["gift_eval"][2]["corpus"] = corpus
    return public_scorings(samples) | found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="gets the corpus and the runs; give it again to resume")
    parser.add_argument("--samples", type=Path, default=os.environ.get("TSLLM_SAMPLES"))
    parser.add_argument("--preset", default=str(HERE / "preset.yaml"))
    parser.add_argument("--name", default="default", help="of the run; give each variant its own")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="as in `tsllm train`")
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--workers", type=int, help="of the build")
    given = parser.parse_args()
    if given.samples is None:
        parser.error("name the folder of samples, with --samples or in TSLLM_SAMPLES")
    logging.getLogger("tsllm").addHandler(logging.StreamHandler())
    logging.getLogger("tsllm").setLevel(logging.INFO)

    samples, corpus, run = given.samples.resolve(), given.out / "corpus", given.out.resolve() / given.name
    pipelines.build(recipe(samples), corpus, workers=given.workers)
    changes = {key: parse_yaml(value, key) for key, _, value in (pair.partition("=") for pair in given.set)}
    began = time.process_time()
    history = train(given.preset, corpus, run, changes=changes)
    tokens = sum(stage.tokens for stage in history.stages if stage.name != "codec")
    print(f"{tokens:,} training tokens; {(time.process_time() - began) / 60:.1f} CPU minutes of training in this call")
    score(scorings(samples, corpus, given.split), run, given.split)


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        raise SystemExit(f"Error: {error}") from None
