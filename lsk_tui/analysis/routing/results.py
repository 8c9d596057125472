"""What a report holds: plain values, ready for a screen, a page or JSON.

Accuracies and rates run from 0 to 1, intervals are 95% intervals, and languages are codes.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from lsk_tui.analysis.records import Findings, Gap
from lsk_tui.records import Difference, Estimate

Clustering: TypeAlias = Literal["kmeans", "hdbscan"]
Finding: TypeAlias = Literal["helps", "no-gain", "too-few", "one-language"]


@dataclass(frozen=True)
class ReportOptions:
    """How a report is made. `map` names another map, or its file, to test on this run.

    `folds` holds out every group once, and 1 asks for the dataset's split. By default the run decides.
    `clusters` and `embedder` default to the settings. Without `experiments` there is no sweep, learning
    curve or comparison with the run without reasoning, which saves most of the time; without
    `heat_map` there is no table of clusters. `by` names the fields to break the gaps down by.
    """

    folds: int | None = None
    clusters: int | None = None
    clustering: Clustering = "kmeans"
    embedder: str | None = None
    map: str | None = None
    experiments: bool = True
    heat_map: bool = True
    by: tuple[str, ...] = ()

    @property
    def chooses_clusters(self) -> bool:
        return self.clusters is not None or self.clustering != "kmeans"


DEFAULTS = ReportOptions()


@dataclass(frozen=True)
class MethodResult:
    """A method on the held-out questions.

    `difference` is from `best-language` (None for that one). `calls` and generated `tokens` are means
    per question. `fallbacks` counts questions on which its first language was missing, and `languages`
    how often it asked each language first. It was measured on `questions`, which in an adaptive run may
    be only the full rows.
    """

    accuracy: float
    low: float
    high: float
    difference: Difference | None
    calls: float
    tokens: float | None
    fallbacks: int
    languages: dict[str, int]
    questions: int

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.accuracy, self.low, self.high)


@dataclass(frozen=True)
class LanguageResult:
    """One language over all of the run's questions. A rate is None where it was not recorded.

    `asked` counts cells with a reply; `missing` counts the others by cause ("not-asked",
    "untranslated", "too-long", "refused", "only-thinking"). `disagrees` is the share of written answers
    that differ from the one read from logits; `in_language` the share of identified reasoning that is
    in this language.
    `unsound` has the share of replies with each fault that is common enough to spoil the score.
    """

    asked: int
    missing: dict[str, int]
    accuracy: Estimate | None = None
    accuracy_when_answered: float | None = None
    unanswered: float | None = None
    cut_off: float | None = None
    letter_mass: float | None = None
    disagrees: float | None = None
    in_language: float | None = None
    flagged: float | None = None
    tokens: float | None = None
    unsound: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Theme:
    """A cluster's key terms and its most central questions."""

    terms: tuple[str, ...]
    examples: tuple[str, ...]

    @property
    def label(self) -> str:
        return ", ".join(self.terms[:4]) or next(iter(self.examples), "")


@dataclass(frozen=True)
class Cell:
    """A language in a cluster: right answers among the cells that exist."""

    right: int
    count: int

    @property
    def accuracy(self) -> float | None:
        return self.right / self.count if self.count else None


@dataclass(frozen=True)
class ClusterResult:
    """A row of the heat map, numbered from 1, largest first.

    `cells` are from training questions, which chose the expert, and `held_out` from the others.
    The ids are those of question rows.
    """

    number: int
    theme: Theme
    expert: str
    cells: dict[str, Cell]
    held_out: dict[str, Cell]
    training_ids: tuple[int, ...]
    held_out_ids: tuple[int, ...]

    @property
    def question_ids(self) -> tuple[int, ...]:
        return self.training_ids + self.held_out_ids


@dataclass(frozen=True)
class SweepResult:
    """The paper's methods under one clustering, such as "k-means 48" or "HDBSCAN".

    `clusters` is 0 when HDBSCAN found none; `noise` is the share of training questions in no cluster;
    `experts` counts the clusters in which each language is the expert. With folds, those three describe
    the first fold.
    """

    name: str
    clusters: int
    noise: float
    lsk: Estimate
    top3: Estimate
    experts: dict[str, int]


@dataclass(frozen=True)
class CurvePoint:
    """Held-out accuracy after training on so many questions."""

    questions: int
    auto: float
    best_language: float


@dataclass(frozen=True)
class LearningCurve:
    points: tuple[CurvePoint, ...]
    rising: bool
    advice: str


@dataclass(frozen=True)
class ReasoningEffect:
    """Accuracy with reasoning minus accuracy without, on the questions that both runs have."""

    other_run: int
    questions: int
    methods: dict[str, Difference]
    languages: dict[str, Difference]


@dataclass(frozen=True)
class Transfer:
    """The map under test, and how many questions were kept out because it was trained on them."""

    name: str
    dataset: str
    model: str
    shared: int
    outside: int


@dataclass(frozen=True)
class Verdict:
    """Whether routing helps, from `auto` against `best-language`, and what to know before trusting it.

    `best` is the best language in training, unless the folds disagree. `auto` may have `declined` to route.
    A `small` test has too few questions or groups. With `try_folds`, holding out every question might tell.

    The `silent` language trails mostly for its unanswered replies. With `unnamed_places`, `country` helps
    though most questions do not name theirs.
    """

    finding: Finding
    best: str | None = None
    declined: bool = False
    small: bool = False
    more_questions: int | None = None
    try_folds: bool = False
    silent: str | None = None
    unnamed_places: bool = False


@dataclass(frozen=True)
class Report:
    """Everything that is known from one run's matrix.

    `questions` and `groups` count what was held out, `total` all questions with an answer, and `folds` is
    None for the dataset's own split. `methods` is empty only when nothing could be held out. `router`
    says in words what `auto` chose. `clusters` come from the dataset's training split even with folds;
    `noise` counts its questions that are in no cluster, and `experts` the clusters of each expert.
    `picks` counts the model's own choices of language, with "none" for replies that named none.
    `scoring` holds the run's settings `scoring`, `pilot` and `order_seed`, where it has them.
    `tags` counts the user's tags by language.
    """

    run_id: int
    dataset: str
    model: str
    reasoning: bool
    embedder: str
    questions: int
    groups: int
    total: int
    folds: int | None
    chance: float
    verdict: Verdict
    methods: dict[str, MethodResult]
    left_out: dict[str, str]
    router: str
    languages: dict[str, LanguageResult]
    clustering: str
    clusters: tuple[ClusterResult, ...]
    noise: int
    experts: dict[str, int]
    picks: dict[str, int]
    sweep: tuple[SweepResult, ...]
    curve: LearningCurve | None
    reasoning_effect: ReasoningEffect | None
    transfer: Transfer | None
    paper_differences: tuple[str, ...]
    findings: Findings
    scoring: dict[str, Any] = field(default_factory=dict)
    tags: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def gaps(self) -> dict[str, Gap]:
        """Each language less the source language, paired."""
        return self.findings.gaps

    @property
    def uneven(self) -> bool:
        """Whether some methods are measured on fewer questions: an adaptive run's full rows."""
        return any(method.questions != self.questions for method in self.methods.values())

    @property
    def missing(self) -> int:
        """The number of missing cells."""
        return sum(sum(language.missing.values()) for language in self.languages.values())
