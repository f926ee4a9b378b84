"""Which cases a run scores, and whose series a blind run shows in their place."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice, zip_longest

from tsllm.evaluation.benchmarks.base import Case, Posed
from tsllm.evaluation.queries import Question
from tsllm.pipelines.tasks import Dice
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Series

_DONORS = 256  # of each stratum
_PLOTTED = 6


class Selection:
    """The cases that a run scores, by their number in the benchmark. They are picked by a hash of their id."""

    def __init__(self, cases: Iterable[Case], limit: int | None, blind: bool, suits: Callable[[Case], bool]) -> None:
        ranked: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._donors: dict[str, list[tuple[str, int, str, list[Series]]]] = defaultdict(list)
        calibrating = []
        for number, case in enumerate(cases):
            if case.calibrates:
                calibrating.append(number)
            elif suits(case):
                rank = Dice(case.id).name
                ranked[case.stratum].append((rank, number))
                if blind:
                    self._offer(case, rank, number)
        # The strata take turns, so that a small one is not crowded out.
        turns = zip_longest(*(sorted(own) for own in ranked.values()))
        scored = list(islice((pair[1] for turn in turns for pair in sorted(filter(None, turn))), limit))
        self.plotted = set(scored[:_PLOTTED])
        self.numbers = {*scored, *calibrating} if scored else set()

    def _offer(self, case: Case, rank: str, number: int) -> None:
        donors = self._donors[case.stratum]
        if len(donors) < _DONORS or rank > donors[0][0]:
            question = case.pose().queries[0]
            assert isinstance(question, Question)
            keep = heapq.heappush if len(donors) < _DONORS else heapq.heappushpop
            keep(donors, (rank, number, case.unit or case.id, question.prompt.series[: question.own]))

    def blinded(self, case: Case, posed: Posed) -> Posed:
        """Gives a question the series of another from anywhere in its stratum. Neighbours often share a label."""
        question = posed.queries[0]
        assert isinstance(question, Question)
        pools = (self._donors[case.stratum], (donor for donors in self._donors.values() for donor in donors))
        for pool in pools:
            if others := [series for *_, unit, series in pool if series and unit != (case.unit or case.id)]:
                break
        else:
            raise UserError("--blind needs questions about two series or more, to swap them.")
        lent = Dice(f"blind {case.id}").choice(others)
        series = [
            replace(one, values=lent[index % len(lent)].values) if index < question.own else one
            for index, one in enumerate(question.prompt.series)
        ]
        return Posed([replace(question, prompt=replace(question.prompt, series=series))], posed.truth)
