"""An engine whose replies a test decides."""

from lsk_tui.events import Event
from lsk_tui.inference.requests import BY_TOKENS, Completion
from lsk_tui.records import LETTERS


class ScriptedEngine:
    """`script(request)` gives the reply's text, and the letter on which the logits fall, or None.

    In place of the letter it may give a judge's log-odds, or a short answer's probability.
    """

    name, identity, readout = "tiny", "scripted", BY_TOKENS

    def __init__(self, script):
        self.script, self.asked, self.versions = script, [], {}

    def prompt(self, request):
        return "\n".join(message.content for message in request.messages) + "\n> " + request.opener

    def decoding(self, request):
        return request.max_tokens, repr(request.readout), request.thinking

    def count_tokens(self, texts):
        yield from ()
        return [len(text.split()) for text in texts]

    def generate(self, requests):
        for request in requests:
            if isinstance(request, Event):
                yield request
                continue
            self.asked.append(request)
            text, favourite = self.script(request)
            readout = request.readout
            if isinstance(favourite, float) and readout.texts:  # a judge's log-odds
                yield Completion(request.id, "", "answer", scores=((favourite, 1), (0.0, 1)))
                continue
            if isinstance(favourite, float):
                yield Completion(request.id, text, "answer", answer_probability=favourite)
                continue
            letters = LETTERS[: len(readout.texts or readout.letters)] if readout and favourite else ""
            shares = {it: 0.7 if it == favourite else 0.3 / (len(letters) - 1) for it in letters}
            yield Completion(request.id, text, "end", len(text.split()), 1, shares)

    def close(self):
        pass


def opener(engine):
    """A stand-in for `open_engine`."""

    def opened(*_, **__):
        yield from ()
        return engine

    return opened


def install(monkeypatch, script):
    """Every run, re-ask and asked question of this test goes to the engine that is returned."""
    engine = ScriptedEngine(script)
    for module in ("run.answering", "run.estimate", "traces.probes", "ask.asking", "judge"):
        monkeypatch.setattr(f"lsk_tui.workflows.{module}.open_engine", opener(engine))
    return engine


def choices_of(request):
    """As they are scored, or else as they are listed."""
    lines = request.messages[-1].content.splitlines()
    return list(request.readout.texts) or [line[3:] for line in lines if line[1:3] == ". "]
