"""A family of questions: a rule that composes expressions, and the phrases that ask and answer it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from importlib.resources.abc import Traversable
from typing import Any, Literal, NamedTuple, get_args

from tsllm.analysis import Undefined
from tsllm.pipelines.tasks.grounded.scene import Finding, Scene
from tsllm.schemas.errors import UserError
from tsllm.schemas.options import parse_phrases, parse_yaml
from tsllm.sources.synthetic.subjects import MIXED
from tsllm.templates.phrases import Phrases

Form = Literal["choice", "true_false", "numeric", "open", "short"]
FORMS: tuple[Form, ...] = get_args(Form)
LISTED_FORMS = ("choice", "true_false")  # these show a wrong answer
Rule = Callable[[Scene], Finding | None]
Edit = Callable[[Scene], Scene | None]
Plant = Callable[[Scene, str], Scene | None]
_TEMPLATES = resources.files("tsllm.templates") / "grounded"
_FEWEST_SEEN = 8
_LARGEST = 1e290  # beyond this, a sum of values could overflow


class Prior(NamedTuple):
    """The range from which a planted or generated step, period or lag is drawn."""

    low: float
    high: float
    log: bool = False


@dataclass(frozen=True, eq=False)
class Family:
    """One kind of question. `Topic.family` makes it from a rule, and takes the fields from `verdicts` on.

    Positional arguments are the `verdicts`, which are drawn equally often. Without them, the answer is a figure of
    the kind `answer`. A window has from `least` to `most` steps and at least `series` channels, which keep their names
    if `most_series` is set. `gaps` allows missing or constant values, and `dates` requires dates or steps.

    On generated data, the family gets series of its `subject`. On real data, each of `backgrounds` prepares a window
    and `plant(scene, wanted)` edits it towards a verdict; the family is asked only if every verdict can be reached.
    Wrong options are spaced around `prior`, or with `rivals` the rule supplies them.
    """

    name: str
    topic: "Topic"
    rule: Rule
    verdicts: tuple[str, ...] = ()  # drawn equally often. A rule's other verdicts are hedges, for the open form
    answer: Literal["number", "time", "duration", "name"] = "number"  # where there are no verdicts
    subject: str = MIXED  # the generated series that are made for it
    plant: Plant | None = None  # edits a window so that it should have the wanted verdict, or any clear figure
    backgrounds: tuple[Edit, ...] = ()  # prepare a window for `plant`, and are tried in order
    natural: bool = True  # whether a real window may be shown as it is
    prior: Callable[[int], Prior] | None = None  # by length. Lets a figure be asked among others
    rivals: bool = False  # the rule gives wrong answers itself
    balanced: bool = False  # the rule draws its question so that each verdict is as likely, whatever the series
    least: int = 8  # steps
    most: int | None = None
    series: int = 1  # the fewest
    most_series: int | None = None  # with this, the series go by their names
    gaps: bool = False  # whether values may be missing or constant
    dates: bool | None = None  # True if it needs dates, False if it must count steps
    given: tuple[str, ...] = ()  # the fields of a user's template
    only_forms: tuple[Form, ...] = ()

    @cached_property
    def forms(self) -> tuple[Form, ...]:
        if self.only_forms:
            return self.only_forms
        if len(self.verdicts) == 1:
            return ("open",)
        if self.verdicts or self.answer == "name":
            return ("choice", "true_false", "open", "short")
        return FORMS if self.prior or self.rivals else ("numeric", "open", "short")

    @cached_property
    def phrases(self) -> Mapping[str, Any]:
        if self.name not in self.topic.phrases:
            raise UserError(f"{self.topic.file} has no phrases for the family {self.name!r}.")
        own: Mapping[str, Any] = self.topic.phrases[self.name]
        return own

    def find(self, scene: Scene) -> Finding | None:
        """The rule's finding, or None where the series are unsuitable or the answer is not clear."""
        if scene.n < self.least or len(scene.series) < self.series or self.dates not in (None, bool(scene.dates)):
            return None
        for signal in scene.signals:
            if len(signal.seen) < min(_FEWEST_SEEN, self.least) or max(-signal.low, signal.high) > _LARGEST:
                return None
            if not self.gaps and (signal.missing or not signal.varies):
                return None
        try:
            finding = self.rule(scene)
            return finding if finding and (isinstance(finding.answer, str) or finding.answer.is_sound) else None
        except Undefined:
            return None


class Topic:
    """A group of families, whose phrases are in one YAML file. A plug-in passes the path of its own.

    A built-in topic that is not `default` is asked only where a recipe names it.
    """

    def __init__(self, name: str, file: Traversable | None = None, *, default: bool = True) -> None:
        self.default, self._is_builtin = default, file is None
        self.name, self.file = name, file or _TEMPLATES / "topics" / f"{name}.yaml"
        self.families: list[Family] = []

    @cached_property
    def phrases(self) -> Mapping[str, Any]:
        return _load_builtin(self.file) if self._is_builtin else _load(self.file)

    def family(self, *verdicts: str, **details: Any) -> Callable[[Rule], Rule]:
        """Decorates a rule, whose name becomes the family's. See `Family` for the details."""

        def add(rule: Rule) -> Rule:
            self.families.append(Family(rule.__name__, self, rule, verdicts, **details))
            return rule

        return add


@cache
def shared_phrases() -> Mapping[str, Phrases]:
    return _load_builtin(_TEMPLATES / "shared.yaml")


def _load_builtin(file: Traversable) -> Mapping[str, Any]:
    return dict(parse_phrases(file.read_text("utf-8")))


def _load(file: Traversable) -> Mapping[str, Any]:
    try:
        loaded = parse_yaml(file.read_text("utf-8"), str(file))
    except (OSError, UnicodeError) as error:
        raise UserError(f"cannot read the phrases in {file}: {error}") from error
    if not isinstance(loaded, dict):
        raise UserError(f"{file} must map each family's name to its phrases.")
    return loaded
