"""The tables. A change here needs a migration in `migrations/versions`."""

from typing import Any

from sqlalchemy import JSON, UniqueConstraint
from sqlmodel import Field, SQLModel

from lsk_tui.conditions import RunFields
from lsk_tui.records import ENGLISH, Wording, now


def _id() -> Any:
    return Field(default=None, primary_key=True)


def _owner(table: str, *, index: bool = False, primary_key: bool = False) -> Any:
    return Field(foreign_key=f"{table}.id", ondelete="CASCADE", index=index, primary_key=primary_key)


def _json(empty: type, server_default: str | None = None) -> Any:
    return Field(default_factory=empty, sa_type=JSON, sa_column_kwargs={"server_default": server_default})


class DatasetRow(SQLModel, table=True):
    """A named set of questions, with its source `language` and the seed of its split and its samples."""

    __tablename__ = "dataset"

    id: int = _id()
    name: str = Field(unique=True)
    format: str
    seed: int = 0
    test_share: float = 0.2
    created_at: str = Field(default_factory=now)
    language: str = Field(default=ENGLISH, sa_column_kwargs={"server_default": ENGLISH})


class QuestionRow(SQLModel, table=True):
    """A question in its dataset's source language. `key` is the id that users see.

    A short question has `accepted` answers, no choices and an empty `answer`. `extra` is its other columns.
    Only `answer`, `accepted` and `excluded` ever change, when a user corrects them.
    """

    __tablename__ = "question"
    __table_args__ = (UniqueConstraint("dataset_id", "key"),)

    id: int = _id()
    dataset_id: int = _owner("dataset")
    key: str
    text: str
    choices: list[str] = _json(list)
    answer: str
    country: str | None = None
    topic: str | None = None
    group: str
    split: str
    accepted: list[str] = _json(list, "[]")
    extra: dict[str, str] = _json(dict, "{}")
    excluded: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})

    @property
    def wording(self) -> Wording:
        return Wording(self.text, tuple(self.choices), tuple(self.accepted))


class TranslationRow(SQLModel, table=True):
    """The cache of translators' output, keyed by source text, both languages and translator version."""

    __tablename__ = "translation"

    key: str = Field(primary_key=True)
    translator: str
    source_language: str
    language: str
    source: str
    text: str
    flags: list[str] = _json(list)


class WordingRow(SQLModel, table=True):
    """A whole question in another language, from the dataset, a translator or a correction.

    `question` and `choices` never change, since answers refer to them. `checked` says that a
    dataset's own wording has had its `flags` worked out. `doubt` is null unless a judge has checked the
    meaning, and above 0 if the judge doubts it.
    """

    __tablename__ = "wording"
    __table_args__ = (UniqueConstraint("question_id", "language", "translator"),)

    id: int = _id()
    question_id: int = _owner("question")
    language: str
    translator: str
    question: str
    choices: list[str] = _json(list)
    flags: list[str] = _json(list)
    usable: bool = True
    created_at: str = Field(default_factory=now)
    accepted: list[str] = _json(list, "[]")
    checked: bool = Field(default=False, sa_column_kwargs={"server_default": "0"})
    doubt: float | None = None

    @property
    def wording(self) -> Wording:
        return Wording(self.question, tuple(self.choices), tuple(self.accepted))


class RunRow(SQLModel, RunFields, table=True):
    """One answer matrix, with all that is needed to resume it and to say how it was made."""

    __tablename__ = "run"
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: int = _id()
    key: str = Field(unique=True)
    dataset_id: int = _owner("dataset", index=True)
    model: str
    model_id: str
    source: str
    readout: str
    reasoning: bool = True
    protocol: str = "lsk"
    languages: list[str] = _json(list)
    translators: dict[str, str] = _json(dict)
    prompt_version: str = ""
    settings: dict[str, Any] = _json(dict)
    versions: dict[str, str] = _json(dict)
    planned: int = 0
    status: str = "paused"
    message: str = ""
    seconds: float = 0.0
    generated: int = 0
    created_at: str = Field(default_factory=now)
    updated_at: str = Field(default_factory=now)


class ReplyRow(SQLModel, table=True):
    """What a model wrote, keyed by model, exact prompt, decoding and readout. Runs share replies.

    `opener` is the end of `prompt` that `text` continues. `probabilities` go by the letters as shown.
    """

    __tablename__ = "reply"

    id: int = _id()
    key: str = Field(unique=True)
    finish: str
    tokens: int = 0
    prompt_tokens: int = 0
    probabilities: dict[str, float] = _json(dict)
    letter_mass: float | None = None
    text: str
    prompt: str
    opener: str = Field(default="", sa_column_kwargs={"server_default": ""})


class AnswerRow(SQLModel, table=True):
    """One cell of a run's matrix. It holds no long text, so that filters scan it quickly.

    `missing` says why it is not scored: "untranslated", "too-long", "refused", "only-thinking" or "excluded".
    Otherwise a null `letter` is an unanswered question, which is wrong. Cells are replaced, never updated.
    `layout` is what the model saw of the choices; `letter` and `written` are the question's own letters.

    A short answer has no letter. It has `stated`, and the accepted answer that version `grader` `matched`.
    `correct` is what a user `ruled`, or else what was `given` with an imported answer, or else the match.
    Where the grader's rules found no match and a model was asked for one, `judge` names that model.
    """

    __tablename__ = "answer"
    __table_args__ = (UniqueConstraint("run_id", "question_id", "language"), {"sqlite_autoincrement": True})

    id: int = _id()
    run_id: int = _owner("run", index=True)
    question_id: int = Field(foreign_key="question.id", index=True)
    language: str
    reply_id: int | None = Field(default=None, foreign_key="reply.id", index=True)
    wording_id: int | None = Field(default=None, foreign_key="wording.id", index=True)
    missing: str | None = None
    letter: str | None = None
    correct: bool = False
    written: str | None = None
    probability: float | None = None
    letter_mass: float | None = None
    tokens: int | None = None
    truncated: bool = False
    written_in: str | None = None
    flagged: bool = False
    layout: str | None = None
    stated: str | None = None
    matched: str | None = None
    grader: str | None = None
    given: bool | None = None
    ruled: bool | None = None
    judge: str | None = None


class OfCell(SQLModel):
    """The key of a row that belongs to a place in a run's matrix, whichever answer is there."""

    run_id: int = _owner("run", primary_key=True)
    question_id: int = _owner("question", primary_key=True, index=True)
    language: str = Field(primary_key=True)


class RulingRow(OfCell, table=True):
    """A user's grade for what was stated in a cell. It outlives the cell's being graded or asked again."""

    __tablename__ = "ruling"

    stated: str = Field(primary_key=True)
    correct: bool


class ChosenRow(OfCell, table=True):
    """A cell that an adaptive run chose to ask. A question with none is a full row, or was not reached."""

    __tablename__ = "chosen"


class PickRow(SQLModel, table=True):
    """The language that the model itself chose for a question; null when it named none."""

    __tablename__ = "pick"

    run_id: int = _owner("run", primary_key=True)
    question_id: int = _owner("question", primary_key=True, index=True)
    language: str | None = None
    reply_id: int = Field(foreign_key="reply.id", index=True)


class EmbeddingRow(SQLModel, table=True):
    """A unit vector as little-endian float32, keyed by the embedder and the text."""

    __tablename__ = "embedding"

    key: str = Field(primary_key=True)
    vector: bytes


class MapRow(SQLModel, table=True):
    """A fitted map in the map file's format. `stamp` identifies the answers and settings behind it."""

    __tablename__ = "map"

    id: int = _id()
    name: str = Field(unique=True)
    run_id: int | None = Field(default=None, foreign_key="run.id", ondelete="CASCADE", index=True)
    dataset: str
    model: str
    model_id: str
    embedder: str
    stamp: str
    questions: int
    created_at: str = Field(default_factory=now)
    data: bytes


class NoteRow(OfCell, table=True):
    """A user's note and tags on a cell. It outlives the cell's answer being redone."""

    __tablename__ = "note"

    text: str = ""
    tags: list[str] = _json(list)
    updated_at: str = Field(default_factory=now)


class TurnRow(SQLModel, table=True):
    """One asked question and its replies. Turns with one `conversation` follow each other."""

    __tablename__ = "turn"

    id: int = _id()
    conversation: str = Field(index=True)
    model: str
    question: str
    choices: list[str] = _json(list)
    result: dict[str, Any] = _json(dict)
    created_at: str = Field(default_factory=now)


class FileHashRow(SQLModel, table=True):
    """A large file's SHA-256, valid while its size, times and inode are those in `stamp`."""

    __tablename__ = "file_hash"

    path: str = Field(primary_key=True)
    stamp: str
    sha256: str
