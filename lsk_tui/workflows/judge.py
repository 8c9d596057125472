"""Asking a model whether two texts mean the same, and finding out how far to believe it."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from statistics import quantiles
from typing import NamedTuple, Self

from lsk_tui.assets import models
from lsk_tui.events import Job, Note, Progress
from lsk_tui.inference.requests import BY_TOKENS, Completion, Engine, Message, Readout, Request, drive
from lsk_tui.languages import registry
from lsk_tui.records import ENGLISH, digest, split_accepted
from lsk_tui.store import answers, questions
from lsk_tui.store.answers import Reply
from lsk_tui.store.database import chunks
from lsk_tui.store.tables import QuestionRow, RunRow
from lsk_tui.text import plural
from lsk_tui.workflows.engines import model_hash, open_engine
from lsk_tui.workflows.workspace import Workspace

INSTRUCTION = "Do these two texts mean the same thing? Answer Yes or No."
READOUT = Readout("Answer:", " ", texts=("Yes", "No"))
ODDS = "log-odds"
SERVED = "@http"  # marks a judge that is named as MODEL@URL
# A judge must doubt this share of the wrong pairs, at a threshold that nine right pairs in ten pass.
LEAST_CAUGHT = 0.7
MOST_ACCEPTED = 4  # of a question's accepted answers are put to the judge
LONGEST = 60  # characters; a longer answer is a sentence or a list, which a judge would credit too readily
# Known pairs need two languages, so English answers to English questions take the threshold for this one.
BESIDE_ENGLISH = "es"


class Pair(NamedTuple):
    """Two texts, each with the code of its language."""

    first_language: str
    first: str
    second_language: str
    second: str


class Thresholds(NamedTuple):
    """Log-odds below `doubt` cast doubt on a translation. From `trust` up, they credit a short answer."""

    doubt: float
    trust: float


@dataclass
class Judge:
    """A model as a judge. It is loaded only when a judgement is not stored yet, and its user closes it."""

    ws: Workspace
    model: str
    servers: tuple[str, ...]
    name: str
    identity: str
    _engine: Engine | None = None
    _thresholds: dict[tuple[str, str], Thresholds | None] = field(default_factory=dict)

    @classmethod
    def named(cls, ws: Workspace, given: str) -> Job[Self]:
        """The judge for a local MODEL, or for MODEL@URL on a server."""
        model, served, address = given.partition(SERVED)
        if served:
            return cls(ws, model, (f"http{address}",), model, digest(given))
        file = yield from models.obtain(ws.settings, given)
        return cls(ws, given, (), file.name, (yield from model_hash(ws, file)))

    @property
    def version(self) -> str:
        return f"judge:{self.name}@{digest(self.identity, INSTRUCTION)[:12]}"

    def close(self) -> None:
        if self._engine is not None:
            self._engine.close()
            self._engine = None

    def thresholds(self, source: str, target: str) -> Job[Thresholds | None]:
        """Test the judge on known pairs in two languages. If it cannot tell them apart, say so once."""
        if (source, target) not in self._thresholds:
            right, wrong = known_pairs(source, target)
            language = registry.name_of(target)
            odds = yield from self.odds(right + wrong, f"Testing the judge in {language}")
            found = calibrated([odds[it] for it in right], [odds[it] for it in wrong]) if right else None
            self._thresholds[source, target] = found
            cause = "cannot tell right words from wrong ones" if right else "has no `everyday` words to try"
            if found is None:
                yield Note(f"{self.name} {cause} in {language}, so it judges nothing there.", warning=True)
        return self._thresholds[source, target]

    def odds(self, pairs: Sequence[Pair], task: str) -> Job[dict[Pair, float]]:
        """The log-odds of yes over no for each pair. They are stored as they arrive, without the texts."""
        keys = {pair: digest(self.version, pair) for pair in pairs}
        stored = answers.replies(self.ws.store, keys.values())
        found = {pair: stored[key].probabilities[ODDS] for pair, key in keys.items() if key in stored}
        new = [pair for pair in keys if pair not in found]

        def keep(request: Request, done: Completion) -> Progress:
            pair = new[request.id]
            found[pair] = _log_odds(done)
            reply = Reply(keys[pair], done.finish, "", "", probabilities={ODDS: found[pair]})
            if not math.isnan(found[pair]):
                answers.add_replies(self.ws.store, [reply])
            return Progress(task, len(found), len(keys), "pairs")

        if new:
            if self._engine is None:
                self._engine = yield from open_engine(self.ws, self.model, self.servers, study=len(new))
            scores = self._engine.readout == BY_TOKENS
            yield from drive(self._engine, (_request(*it, scores) for it in enumerate(new)), keep)
        return found


def known_pairs(source: str, target: str) -> tuple[list[Pair], list[Pair]]:
    """Right and wrong translations of everyday words. A wrong one is a near miss, as peach for pear."""
    first, second = (split_accepted(registry.get(it.partition("-")[0]).everyday) for it in (source, target))
    if not first or len(first) != len(second):
        return [], []
    right = [Pair(source, word, target, second[at]) for at, word in enumerate(first)]
    wrong = [Pair(source, word, target, second[at ^ 1]) for at, word in enumerate(first)]
    return right, wrong


def calibrated(right: Sequence[float], wrong: Sequence[float]) -> Thresholds | None:
    """The thresholds that follow from the log-odds of known pairs, if those of the two kinds lie apart.

    Real translations are looser than the known ones, and real mistakes are further off than near misses. So
    a doubt needs odds as low as those of three in four wrong pairs.
    """
    lowest_right, most_wrong = quantiles(right, n=10)[0], quantiles(wrong, n=4)[-1]
    if sum(it < lowest_right for it in wrong) < LEAST_CAUGHT * len(wrong):
        return None
    if len(set(wrong)) <= 2:  # a server that offers only chat says yes or no, and no more
        return Thresholds(0, 0)
    return Thresholds(min(lowest_right, most_wrong), max(lowest_right, *wrong))


def _request(number: int, pair: Pair, scores: bool) -> Request:
    first, second = registry.name_of(pair.first_language), registry.name_of(pair.second_language)
    message = Message("user", f"{INSTRUCTION}\n\n{first}: {pair.first}\n{second}: {pair.second}")
    if scores:
        return Request(number, (message,), 0, opener=READOUT.cue, shared=INSTRUCTION, readout=READOUT)
    return Request(number, (message,), 4)


def _log_odds(done: Completion) -> float:
    """The log-odds of yes over no. With no judgement it is NaN, which passes no threshold."""
    if done.scores:
        return done.scores[0][0] - done.scores[1][0]
    return {"ye": 1.0, "no": -1.0}.get(done.text.strip(" *\n").lower()[:2], math.nan)


def second_opinion(ws: Workspace, run: RunRow, model: str) -> Job[str]:
    """Credit the answers that the judge takes for an accepted one, and say how many those are."""
    judged = credited = 0
    with closing((yield from Judge.named(ws, model))) as judge:
        for block in chunks(answers.unmatched(ws.store, run.id)):
            asked = questions.by_ids(ws.store, [row.question_id for row in block])
            cases = []
            for row, question in zip(block, asked, strict=True):
                language = BESIDE_ENGLISH if row.language == ENGLISH else row.language
                pairs = _pairs(run, row, question)
                if pairs and (found := (yield from judge.thresholds(ENGLISH, language))):
                    cases.append((row, pairs, found.trust))
            every_pair = [pair for _, pairs, _ in cases for pair in pairs]
            odds = yield from judge.odds(every_pair, "Judging short answers")
            cells = []
            for row, pairs, trust in cases:
                match = next((pair.first for pair in pairs if odds[pair] >= trust), None)
                judged, credited = judged + 1, credited + (match is not None)
                if (row.matched, row.judge) != (match, judge.name):
                    cells.append(row._replace(matched=match, judge=judge.name))
            answers.replace_grades(ws.store, cells)
    return f"{judge.name} judged {plural(judged, 'answer')} that no rule matched, and credited {credited:,}."


def _pairs(run: RunRow, row: answers.Cell, question: QuestionRow) -> list[Pair]:
    """The answer beside each accepted one. Numbers and dates are left to the rules, which compare values."""
    stated = row.stated or ""
    if len(stated) > LONGEST or any(map(str.isdigit, stated)):
        return []
    words = [it for it in question.accepted if not any(map(str.isdigit, it))]
    return [Pair(run.source_language, it, row.language, stated) for it in words[:MOST_ACCEPTED]]
