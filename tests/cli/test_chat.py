import io
import signal
import sys
from types import SimpleNamespace

import pytest

from lsk_tui.cli.ask_text import Conversation
from lsk_tui.workflows.ask import turns
from tests.support import argos, scripted


@pytest.fixture
def chat(lsk, monkeypatch):
    def run(*lines, code=0):
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines)))
        return lsk("chat", "-m", "tiny", code=code)

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


def test_questions_follow_each_other_until_a_new_conversation(chat, monkeypatch):
    engine = scripted.install(monkeypatch, lambda request: (f"Reply {len(request.messages)}.", None))
    chat("Who?", "", "/etc/hosts is what?", "/new", "Where?", "/exit", "Never asked")
    assert [[it.content for it in request.messages] for request in engine.asked] == [
        ["Who?"],
        ["Who?", "Reply 1.", "/etc/hosts is what?"],
        ["Where?"],
    ]


def test_languages_are_forced_and_freed_and_explained(chat, workspace, monkeypatch):
    scripted.install(monkeypatch, lambda request: (" blue", None))
    argos.install(workspace.settings, "en", "de")
    said = chat("/languages en,de", "What is the colour of the sky?", "/why", "/languages", "Why?", "/model")
    assert [turn.decision.languages for turn in turns.history(workspace)] == [("en",), ("en", "de")]
    assert "Language: English, German\nYou chose it." in said.out
    assert "The model is tiny." in said.err
    assert "There is no command /wy" in chat("/wy", code=1).err


def test_at_a_terminal_a_stop_or_a_mistake_ends_only_that_question(lsk, workspace, monkeypatch):
    def script(request):
        if request.messages[-1].content == "Go on for ever":
            raise KeyboardInterrupt
        return "Yes.", None

    scripted.install(monkeypatch, script)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr(Conversation, "_typed", lambda _: iter(["Go on for ever", "/languages xx1", "Here?"]))
    said = lsk("chat", "-m", "tiny").err
    assert ("Stopped." in said, "Error:" in said) == (True, True)
    assert [turn.question for turn in turns.history(workspace)] == ["Here?"]
