"""One pass over invented questions at the size of ECG-QA, beside `wfdb` opening the ECGs of each question.

python benchmarks/read_ecg_qa.py [QUESTIONS]
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import wfdb

from tsllm import sources

sys.path.append(str(Path(__file__).parents[1] / "tests/helpers"))
from labelled_support import ECGS, write_ptbxl

QUESTIONS, ECGS_ASKED, SHARE_OF_PAIRS = 414_348, 16_054, 0.44
FILE_QUESTIONS = 10_000


def write(folder, questions):
    """No two comparisons share their pair, which is the worst case. Returns how many ECGs the questions show."""
    rng, ecgs = np.random.default_rng(0), max(questions * ECGS_ASKED // QUESTIONS, 200)
    write_ptbxl(folder / "ptbxl", ecgs=[(number, number, *ECGS[0][2:]) for number in range(1, ecgs + 1)])
    (train := folder / "ecgqa/ptbxl/paraphrased/train").mkdir(parents=True)
    shown = 0
    for first in range(0, questions, FILE_QUESTIONS):
        entries = [
            {
                "template_id": 1,
                "sample_id": sample,
                "question_type": "single-verify",
                "attribute_type": "noise",
                "question": f"Does this ECG show noise of kind {sample % 5000}?",
                "answer": ["no"],
                "ecg_id": (1 + rng.choice(ecgs, 1 + (rng.random() < SHARE_OF_PAIRS), replace=False)).tolist(),
            }
            for sample in range(first, min(first + FILE_QUESTIONS, questions))
        ]
        shown += sum(len(entry["ecg_id"]) for entry in entries)
        (train / f"{first:06}.json").write_text(json.dumps(entries, indent=4))
    return shown


def main(questions=QUESTIONS):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shown = write(folder, int(questions))
        began = time.process_time()
        read = sum(len(record.questions) for record in sources.read("ecg_qa", folder / "ecgqa"))
        ours, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        began = time.process_time()
        for number in range(1, 201):
            wfdb.rdrecord(folder / f"ptbxl/records100/00000/{number:05}_lr")
        theirs = (time.process_time() - began) / 200 * shown
    print(f"tsllm: {read:,} questions in {ours:.0f} CPU seconds, with a peak of {peak:.0f} MB")
    print(f"wfdb: {theirs:,.0f} CPU seconds, from the time of 200 records; {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
