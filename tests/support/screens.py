"""Workspaces and steps that the tests of Runs, Results, Ask and Models share."""

from pathlib import Path

from textual.widgets import Input

from lsk_tui.records import Neighbour
from lsk_tui.workflows.ask import turns
from lsk_tui.workflows.ask.turns import Decision, Turn, TurnReply
from lsk_tui.workflows.workspace import Workspace
from tests.support import study


def small_workspace(*, offline=True):
    Path("lsk.toml").write_text(f"offline = {str(offline).lower()}\nclusters = 4\n[engine]\nthreads = 1\n")
    return Workspace.open()


def studied(ws, questions=84):
    made = study.fill(ws.store, questions)
    study.embed_by_topic(ws, made)
    return made


def fill_in(app, **values):
    for name, value in values.items():
        app.screen.query_one(f"#{name}", Input).value = str(value)


def prose(text):
    """A screen's text without its borders and line breaks."""
    return " ".join(text.replace("│", " ").split())


def save_turn(ws, conversation, question, letters, thinking=""):
    """A made-up turn in the history, with a letter for each language."""
    choices = ("rice", "bread", "soup")
    replies = tuple(
        TurnReply(
            language=code,
            question=question if code == "en" else study.PHRASES[code][0].format("Iran"),
            choices=choices,
            prompt="",
            opener="",
            thinking=thinking,
            reasoning=study.PHRASES[code][1] + (f" {study.HOSTILE}" if code == "en" else ""),
            letter=letter,
            probabilities={letter: 0.75},
            answer=choices["ABC".index(letter)],
            answer_language="en",
            tokens=9,
            truncated=False,
        )
        for code, letter in letters.items()
    )
    near = Neighbour("Which breakfast dish do cooks in Iran serve most?", 0.91, ("ar",), ("en",))
    decision = Decision(languages=tuple(letters), reason="You chose it.", neighbours=(near,))
    turn = Turn(
        conversation=conversation,
        model="toy-model",
        question=question,
        choices=choices,
        asked_in="en",
        decision=decision,
        replies=replies,
        chosen=turns.most_backed(list(replies)),
        created_at=study.WHEN,
    )
    turns.save(ws, turn)
