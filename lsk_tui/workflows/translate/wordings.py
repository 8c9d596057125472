"""Translating a dataset's questions: first a plan that changes nothing, then the work."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

from lsk_tui.assets import models
from lsk_tui.datasets.entries import some
from lsk_tui.errors import LskError
from lsk_tui.events import Job, Note, Progress, Tick, rewritten
from lsk_tui.languages.registry import name_of
from lsk_tui.store import questions, translations
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import DatasetRow, WordingRow
from lsk_tui.text import plural
from lsk_tui.translation.openai import OpenAITranslator
from lsk_tui.translation.pipeline import Advanced, Route, uncached
from lsk_tui.translation.translator import AUTO, NotInstalledError, Unit, choice_for
from lsk_tui.workflows.coverage import Coverage, coverage
from lsk_tui.workflows.judge import Judge
from lsk_tui.workflows.translate import corrections, meaning
from lsk_tui.workflows.translate.translators import open_route
from lsk_tui.workflows.workspace import Workspace

BLOCK = 500


@dataclass(frozen=True)
class TranslationPlan:
    """What translating will take. `versions` leaves out the source, and any language that is `lacking`."""

    dataset: DatasetRow
    coverage: Coverage
    versions: dict[str, str] = field(default_factory=dict)
    translators: dict[str, Route] = field(default_factory=dict)
    lacking: dict[str, tuple[str, ...]] = field(default_factory=dict)
    to_make: dict[str, int] = field(default_factory=dict)
    judge: Judge | None = None
    on_disk: str | None = None  # a model that could translate where no translator is installed

    @property
    def missing(self) -> list[str]:
        """Names for `lsk pull`."""
        return list(dict.fromkeys(name for names in self.lacking.values() for name in names))

    @property
    def pending(self) -> int:
        return sum(self.to_make.values())

    def require(self) -> None:
        if self.lacking:
            local = f"translate with `--translator local:{self.on_disk}`" if self.on_disk else None
            raise LskError(
                f"No translator is installed for {', '.join(map(name_of, self.lacking))}.",
                f"Run `lsk pull {' '.join(self.missing)}`, {local or 'choose another with --translator'}, "
                "or name fewer languages with --languages.",
            )
        for error in self.refusals().values():
            raise error

    def refusals(self) -> dict[str, LskError]:
        """By language, why a translator that has work to do cannot do it."""
        found = {}
        for language, translator in self.translators.items():
            try:
                if self.to_make[language]:
                    translator.require()
            except LskError as error:
                found[language] = error
        return found


@dataclass
class Outcome:
    """What a language has for the questions asked for. `flagged` includes the unusable."""

    language: str
    version: str
    questions: int
    made: int = 0
    usable: int = 0
    flagged: int = 0
    unusable: int = 0
    judged: bool = False


def plan_translation(
    ws: Workspace,
    dataset: DatasetRow,
    sample: Sequence[int],
    languages: Sequence[str],
    translator: str,
    fixed: Mapping[str, str] = {},
    judge: str | None = None,
) -> Job[TranslationPlan]:
    """Plan the work. Each version follows from the whole dataset, so a larger sample extends a run.

    A language that has a `fixed` version takes that one's stored translations.
    """
    meant = coverage(ws, dataset, languages)
    plan = TranslationPlan(dataset, meant, judge=(yield from Judge.named(ws, judge)) if judge else None)
    yield from _without_local_language(meant, sample)
    bills: dict[str, Counter[str]] = defaultdict(Counter)
    size, shipped = questions.count(ws.store, dataset.id), questions.ready_made_counts(ws.store, dataset.id)
    for language in (language for language in meant.languages if language != dataset.language):
        if language in fixed or shipped.get(language) == size or language in meant.ready_made:
            plan.versions[language] = fixed.get(language, translations.DATASET)
            continue
        ids = meant.asked_in(language, sample)
        gaps = yield from _plan_language(ws, plan, language, ids, translator, language in shipped)
        if language in plan.translators and (paid := remote(plan.translators[language])):
            bills[f"{paid.model} at {paid.host}"].update((yield from _bill(ws, paid, gaps)))
    for service, bill in bills.items():
        if bill["requests"]:
            yield Note(
                f"Translating with {service} takes {plural(bill['requests'], 'request')}: "
                f"roughly {bill['in']:,} tokens in and {bill['out']:,} out."
            )
    if plan.lacking:
        present = [model for model in models.listed(ws.settings) if model.on_disk]
        largest = max(present, key=lambda model: model.path.stat().st_size, default=None)
        plan = replace(plan, on_disk=largest.name if largest else None)
    return plan


def _plan_language(
    ws: Workspace, plan: TranslationPlan, language: str, ids: Sequence[int], translator: str, shipped: bool
) -> Job[list[int]]:
    """Add a language to the plan, and return the questions that have no wording in it."""
    dataset, name = plan.dataset, name_of(language)
    gaps_in = partial(_without_wording, ws, language, ids=ids)
    judged = f" {plan.judge.version}" if plan.judge else ""
    stored = translations.fullest_version(ws.store, dataset.id, language) or ""
    whole = bool(stored) and not (yield from gaps_in(stored))
    version, remedy = stored, ""
    # What is stored will do, unless it has yet to be checked by the judge that was named.
    fits = whole and translator == AUTO and stored.endswith(judged)
    if not (fits or (stored and choice_for(translator, language).kind == "stored")):
        wanted = _maker_of(ws, stored) if stored and translator == AUTO else translator
        try:
            plan.translators[language] = yield from open_route(ws, dataset.language, language, wanted)
            version = plan.translators[language].version + judged
        except NotInstalledError as absent:
            # Only the absent translator's own work stands in for it; another's needs `--translator stored`.
            if whole and all(f"+{it}@" in f"+{stored}" for it in absent.names):
                yield Note(f"{absent.names[0]} is not here, so {name} is the stored {stored}.")
            else:
                version = translations.DATASET
                remedy = f" To translate them, run `lsk pull {' '.join(absent.names)}` first."
                if not shipped and (gaps := (yield from gaps_in(version))):
                    plan.lacking[language], plan.to_make[language] = absent.names, len(gaps)
                    return gaps
    plan.versions[language] = version
    gaps = [] if whole and version == stored else (yield from gaps_in(version))
    if language in plan.translators:
        plan.to_make[language] = len(gaps)
    elif gaps:
        kind = name if remedy else f"stored {name}"
        lacking = f"{kind} for {len(gaps):,} of {plural(len(ids), 'question')}"
        yield Note(f"{dataset.name} has no {lacking}, which will be missing cells.{remedy}", warning=True)
    return gaps


def _maker_of(ws: Workspace, version: str) -> str:
    """The translator that goes on with stored translations: their local model if it is here, or Argos."""
    maker = version.partition("@")[0]
    here = (f"local:{model.name}" for model in models.listed(ws.settings) if model.on_disk)
    return maker if maker.startswith("local:") and maker in here else AUTO


def translate(ws: Workspace, plan: TranslationPlan, sample: Sequence[int]) -> Job[list[Outcome]]:
    """Make the wordings that these questions lack. Stopping it loses no finished batch."""
    plan.require()
    dataset, outcomes = plan.dataset, []
    if plan.versions:
        yield from corrections.check_ready_made(ws, dataset, list(plan.versions), sample)
    for language, version in plan.versions.items():
        question_ids = plan.coverage.asked_in(language, sample)
        outcome = Outcome(language, version, len(question_ids))
        with closing(plan.judge) if plan.judge else nullcontext():
            if translator := plan.translators.get(language):
                with closing(translator):
                    outcome.made = yield from _fill(ws, plan, language, question_ids)
            if plan.judge:
                yield from meaning.judge_ready_made(ws, plan.judge, dataset.language, language, question_ids)
        for block in chunks(question_ids):
            for row in translations.in_use(ws.store, {language: version}, block).values():
                outcome.usable += row.usable
                outcome.unusable += not row.usable
                outcome.flagged += bool(row.flags)
                outcome.judged |= row.doubt is not None
            yield Tick()
        if outcome.made and outcome.unusable:
            yield Note(
                f"{name_of(language)}: {plural(outcome.unusable, 'translation')} of {len(question_ids):,} "
                f"failed the checks and will not be asked. See `lsk translations {dataset.name} --unusable`.",
                warning=True,
            )
        outcomes.append(outcome)
    return outcomes


def remote(route: Route) -> OpenAITranslator | None:
    return next((leg for leg in route.legs if isinstance(leg, OpenAITranslator)), None)


def _without_local_language(meant: Coverage, sample: Sequence[int]) -> Iterator[Note]:
    only = f"asked only in {', '.join(map(name_of, meant.everywhere))}"
    if unplaced := len(meant.unplaced.intersection(sample)):
        yield Note(
            f"No country, and no single place in the text, is known for {unplaced:,} of "
            f"{plural(len(sample), 'question')}, which will be {only}.",
            warning=2 * unplaced > len(sample),
        )
    if unserved := Counter(meant.unserved[it] for it in sample if it in meant.unserved):
        yield Note(
            f"There is no language file for {some([name_of(code) for code, _ in unserved.most_common()])}, "
            f"so {plural(unserved.total(), 'question')} will be {only}.",
            warning=True,
        )


def _without_wording(ws: Workspace, language: str, version: str, ids: Sequence[int]) -> Job[list[int]]:
    gaps: list[int] = []
    for block in chunks(ids):
        present = translations.in_use(ws.store, {language: version}, block)
        gaps += (question_id for question_id in block if (question_id, language) not in present)
        yield Tick()
    return gaps


def _bill(ws: Workspace, translator: OpenAITranslator, question_ids: Sequence[int]) -> Job[dict[str, int]]:
    units: set[Unit] = set()
    for block in chunks(question_ids):
        units |= uncached(ws.store, translator, (row.wording for row in questions.by_ids(ws.store, block)))
        yield Tick()
    return translator.estimate(units)


def _fill(ws: Workspace, plan: TranslationPlan, language: str, question_ids: Sequence[int]) -> Job[int]:
    route, version = plan.translators[language], plan.versions[language]
    gaps = yield from _without_wording(ws, language, version, question_ids)
    done = made = 0
    if gaps:
        route.recall(ws.store)

    def progress(share: float) -> Progress:
        """Short of the block's end until its retries are over."""
        under_way = int(share * (min(BLOCK, len(gaps) - done) - 1))
        return Progress(f"Translating into {name_of(language)}", done + under_way, len(gaps), "questions")

    for block in chunks(gaps, BLOCK):
        yield progress(0)
        originals = questions.by_ids(ws.store, block)
        job = route.translate(ws.store, [row.wording for row in originals])
        results = yield from rewritten(job, lambda it: progress(it.share) if isinstance(it, Advanced) else it)
        if plan.judge:
            results = yield from meaning.judged(ws, plan.judge, route, originals, results)
        rows = [
            WordingRow(
                question_id=question_id,
                language=language,
                translator=version,
                question=result.wording.question,
                choices=list(result.wording.choices),
                accepted=list(result.wording.accepted),
                flags=list(result.flags),
                usable=result.usable,
                doubt=result.doubt,
            )
            for question_id, result in zip(block, results, strict=True)
            if not result.unanswered
        ]
        translations.add(ws.store, rows)
        done, made = done + len(block), made + len(rows)
    yield progress(0)
    if made < done:
        yield Note(
            f"{name_of(language)}: the server's replies were empty or aborted for "
            f"{plural(done - made, 'question')}. Run the same command again to translate what is missing.",
            warning=True,
        )
    return made
