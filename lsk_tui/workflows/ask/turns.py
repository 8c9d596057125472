"""An asked question with its replies, as shown and as kept in the history."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

from lsk_tui.conditions import Conditions
from lsk_tui.records import Neighbour
from lsk_tui.store import turns
from lsk_tui.workflows.workspace import Workspace

UNSURE = 0.6


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Decision(_Record):
    """Which languages are asked and why. `expected` is the map's accuracy for each language, best first.

    `notice` is the one line that says what routing changed, or could not. It is empty if nothing.
    """

    languages: tuple[str, ...]
    reason: str
    map: str | None = None
    expected: dict[str, float] = {}
    excluded: tuple[str, ...] = ()
    neighbours: tuple[Neighbour, ...] = ()
    notice: str = ""


class Confidence(_Record):
    """How often such an answer was right on the training questions of a dataset."""

    value: float
    dataset: str

    @property
    def low(self) -> bool:
        return self.value < UNSURE


class TurnReply(_Record):
    """One language's reply. `answer_language` is the asker's, unless no translator leads there.

    `written` is the letter that the reasoning gives, which the logits may contradict. The `reasoning` of a
    `plain` reply is its whole text, and so is its `answer`, unless it was cut off.
    """

    language: str
    question: str
    choices: tuple[str, ...]
    prompt: str
    opener: str
    reasoning: str
    letter: str | None
    probabilities: dict[str, float]
    answer: str
    answer_language: str
    tokens: int
    truncated: bool
    written: str | None = None
    plain: bool = False
    thinking: str = ""


class Turn(_Record):
    """A question with its replies. `chosen` indexes the one whose answer is given.

    `model_source` finds the model again. It is empty for one on a server. It is `self_translated` if the
    answering model had to translate too.
    """

    conversation: str
    model: str
    question: str
    choices: tuple[str, ...]
    asked_in: str
    decision: Decision
    replies: tuple[TurnReply, ...]
    chosen: int
    created_at: str
    model_source: str | None = None
    confidence: Confidence | None = None
    conditions: Conditions | None = None
    system: str | None = None
    self_translated: bool = False

    @property
    def reply(self) -> TurnReply:
        return self.replies[self.chosen]

    @property
    def by_answer(self) -> list[list[TurnReply]]:
        """The replies, grouped by their answer, the largest group first."""
        return _by_answer(self.replies)

    def to_json(self) -> dict[str, object]:
        reply = self.reply
        return {
            "language": reply.language,
            "reason": self.decision.reason,
            "answer": reply.letter if self.choices else reply.answer,
            "answer_text": reply.answer,
            "reasoning": reply.reasoning,
            "probabilities": reply.probabilities,
            **self.model_dump(mode="json", exclude={"chosen"}),
        }


def most_backed(replies: list[TurnReply]) -> int:
    """The index of the first reply that gives the commonest answer."""
    answered = [group for group in _by_answer(replies) if group[0].letter or group[0].answer]
    return replies.index(answered[0][0]) if answered else 0


def _by_answer(replies: Iterable[TurnReply]) -> list[list[TurnReply]]:
    groups: list[list[TurnReply]] = []
    for reply in replies:
        if group := next((group for group in groups if _agree(group[0], reply)), None):
            group.append(reply)
        else:
            groups.append([reply])
    return sorted(groups, key=len, reverse=True)


def _agree(first: TurnReply, second: TurnReply) -> bool:
    if first.choices or first.answer == second.answer:
        return first.letter == second.letter

    from lsk_tui.languages.grading import same_answer

    return same_answer(first.answer, second.answer, first.answer_language)


def save(ws: Workspace, turn: Turn) -> None:
    turns.add(ws.settings.db, lambda: ws.store, turn.model_dump(mode="json"))


def conversation(ws: Workspace, name: str) -> list[Turn]:
    return [Turn.model_validate(it) for it in reversed(turns.recent(ws.store, conversation=name))]


def history(ws: Workspace, limit: int = 200) -> list[Turn]:
    """The latest turns, newest first."""
    return [Turn.model_validate(it) for it in turns.recent(ws.store, limit)]
