"""How well the first question of each conversation can be answered without looking at the shape of its series.

For each family, one guesser learns from the words of the prompt, and another from the length, scale and names of the
series. Both are cross-validated. Questions with a free number as their answer have no chance level, and are left out.
"""

import math
import warnings
import zlib
from collections import defaultdict

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import BernoulliNB

from tsllm.pipelines.tasks.grounded.catalogue import FAMILIES

_FEWEST = 12  # questions of a family, for anything to be learnt
_ABOUT_SCALE = {"more_variable"}  # here the scale is the answer


def _target(meta):
    """What is guessed, its right value and the chance of hitting it. Hedges and honest replies have none."""
    verdicts = FAMILIES[meta["family"]].verdicts
    if meta["form"] == "true_false":
        return "truth", meta["answer"], 0.5
    if len(verdicts) > 1 and meta["value"] in verdicts:
        return "verdict", meta["value"], 1 / len(verdicts)
    if not verdicts and "options" in meta:
        return "rank", str(sorted(meta["options"]).index(meta["answer"])), 1 / len(meta["options"])
    return None


def _scale_features(example):
    first, last = example.series[0], example.series[-1]
    stds = [math.log(np.nanstd(one.values) + 1e-300) for one in (first, last)]
    means = [math.log(abs(np.nanmean(one.values)) + 1e-300) for one in (first, last)]
    scale = [*stds, *means, stds[0] - stds[1], means[0] - means[1], stds[0] - means[0]]
    is_anonymous = len(example.series) == 2  # a pair is shown as "Series 1" and "Series 2"
    words = (example.dataset, first.freq, *(("", "") if is_anonymous else (first.name, last.name)))
    names = [zlib.crc32(str(word).encode()) % 9973 for word in words]
    return [len(first.values), len(example.series), *names, *([] if example.meta["family"] in _ABOUT_SCALE else scale)]


def _hits(model, table, truths):
    with warnings.catch_warnings(action="ignore"):
        return int(
            np.sum(cross_val_predict(model, table, truths, cv=KFold(4, shuffle=True, random_state=0)) == truths)
        )


def excess_by_topic(examples):
    """For each topic: the questions, the standard error, and both guessers' points above chance."""
    groups = defaultdict(list)
    for example in examples:
        if target := _target(example.meta):
            groups[example.meta["topic"], example.meta["family"], target[0]].append((example, *target[1:]))
    totals = defaultdict(lambda: np.zeros(5))
    for (topic, _, _), rows in groups.items():
        if len(rows) >= _FEWEST:
            chosen, truths, chances = (np.array(column) for column in zip(*rows, strict=True))
            prompts = [" ".join(part for part in one.messages[0].parts if isinstance(part, str)) for one in chosen]
            text = _hits(BernoulliNB(), CountVectorizer(binary=True).fit_transform(prompts), truths)
            forest = RandomForestClassifier(25, min_samples_leaf=3, random_state=0)
            scale = _hits(forest, np.array([_scale_features(one) for one in chosen]), truths)
            totals[topic] += [len(rows), chances.sum(), (chances * (1 - chances)).sum(), text, scale]
    return {
        topic: (int(n), 100 * math.sqrt(variance) / n, 100 * (text - chance) / n, 100 * (scale - chance) / n)
        for topic, (n, chance, variance, text, scale) in totals.items()
    }
