"""What a task learns of each dataset's training split, before it writes an example."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from tsllm.pipelines.readings import Reading
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.tasks import Kit
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.manifest import TeacherWork
from tsllm.schemas.record import Record

_MOST_CHUNKS = 64  # one worker reads them all


def study_of(part: Part, readings: Sequence[Reading]) -> str:
    """`readings` are those of one dataset."""
    spread = readings[:: -(-len(readings) // _MOST_CHUNKS)]
    records = (record for reading in spread for record in training_parts(reading.records(part.source)))
    return part.task.study(readings[0].chunk.dataset, records, Kit(part.wordings, part.max_tokens), part.seed)


def training_parts(records: Iterator[Record]) -> Iterator[Record]:
    """Copies that hold no value, text or labelled segment of another split."""
    for record in records:
        if stops := [span.stop for span in record.spans() if span.split == "train"]:
            channels = [replace(channel, values=channel.values[: stops[-1]]) for channel in record.channels]
            texts = tuple(text for text in record.texts if text[0] < stops[-1])
            segments = tuple(s._replace(stop=min(s.stop, stops[-1])) for s in record.segments if s.start < stops[-1])
            yield replace(record, channels=channels, split="train", cuts=None, texts=texts, segments=segments)


def run_study(part: Part, workspace: Workspace, key: str, readings: Sequence[Reading]) -> None:
    """It calls no teacher."""
    study = study_of(part, readings)
    workspace.put("studies", key, {"study": study, "conclusion": part.task.conclude(study, {}), "teachers": {}})


def likely_requests(part: Part, study: str) -> Counter[str]:
    """The requests, tokens and cost of the task's inquiries; empty if it has none."""
    from tsllm.pipelines.teachers.drafts import Draft

    total = Counter[str]()
    for draft in part.task.inquiries(study).values():
        assert isinstance(draft, Draft)
        total.update(draft.estimate())
    return total


def taught_key(key: str) -> str:
    return f"{key}-taught"


def teach(part: Part, workspace: Workspace, keys: Sequence[str]) -> None:
    """Has the part's teachers answer its inquiries, here on the driver and once for all units."""
    from tsllm.pipelines.teachers.desk import Desk

    known = workspace.keys("studies")
    with closing(Desk(alone=True)) as desk:
        for key in (key for key in keys if taught_key(key) not in known):
            study, replies = workspace.get("studies", key)["study"], {}
            works: list[tuple[str, TeacherWork]] = []
            for subject, outcome in desk.complete(part.task.inquiries(study).items(), workspace.root):
                works.append((outcome.teacher.name, outcome.work()))
                if outcome.example is not None:
                    replies[subject] = outcome.example.messages[-1].parts[0]
            teachers = {name: work.model_dump() for name, work in TeacherWork.by_name(works).items()}
            conclusion = part.task.conclude(study, {subject: str(words) for subject, words in replies.items()})
            workspace.put("studies", taught_key(key), {"conclusion": conclusion, "teachers": teachers})
