"""What is said about an asked question: why this language, and the answer."""

from collections.abc import Iterator

from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Sentence
from lsk_tui.records import ENGLISH, LETTERS
from lsk_tui.text import one_line, plural
from lsk_tui.workflows.ask.turns import Decision, Turn, TurnReply

SHOWN_LANGUAGES = 6


def evidence(decision: Decision) -> Iterator[Sentence]:
    if best := list(decision.expected.items())[:SHOWN_LANGUAGES]:
        yield Sentence("Expected: " + " · ".join(f"{name_of(code)} {it:.0%}" for code, it in best), "soft")
    for near in decision.neighbours:
        right, question = ", ".join(near.right_in) or "no language", one_line(near.question)[:90]
        yield Sentence(f"Similar ({near.similarity:.2f}; right in {right}): {question}", "soft")


def conclusion(turn: Turn) -> Iterator[Sentence]:
    """All that follows the replies. Each answer comes last in its line, since it may be in any script."""
    yield from comparison(turn)
    if not speaks_for_itself(turn) and turn.reply.answer:
        yield Sentence(f" {answer_of(turn.reply)}", "good", "Answer:")
    yield from remarks(turn)


def speaks_for_itself(turn: Turn) -> bool:
    """Whether the reply, as the model wrote it, is all the answer that there is."""
    reply = turn.reply
    return reply.plain and reply.answer_language == reply.language


def comparison(turn: Turn) -> Iterator[Sentence]:
    groups = turn.by_answer
    if len(groups) > 1:
        how = "disagree" if turn.choices else "answer in different words"
        yield Sentence("", "caution", f"The languages {how}.", "≠")
        for group in groups:
            yield Sentence(f"  {', '.join(name_of(it.language) for it in group)}: {answer_of(group[0])}")
    elif len(turn.replies) > 1:
        lead, mark = ("The languages agree.", "=") if turn.reply.answer else ("No language answered.", "–")
        yield Sentence("", "", lead, mark)


def answer_of(reply: TurnReply) -> str:
    if reply.letter:
        return f"{reply.letter}. {one_line(reply.answer)}"
    return reply.answer or "none that could be read"


def remarks(turn: Turn) -> Iterator[Sentence]:
    """How far to trust the answer."""
    reply = turn.reply
    if reply.truncated and not reply.answer:
        yield Sentence(f"The reply was cut off after {plural(reply.tokens, 'token')}, unfinished.", "caution")
    elif not reply.answer:
        yield Sentence("The model gave no answer that could be read.", "caution")
    elif reply.answer_language != turn.asked_in and turn.self_translated:
        yield Sentence(f"The answer could not be translated from {name_of(reply.answer_language)}.", "soft")
    elif reply.answer_language != turn.asked_in:
        ways = (reply.answer_language, ENGLISH), (ENGLISH, turn.asked_in)
        packages = " ".join(f"argos-{source}-{target}" for source, target in ways if source != target)
        language = name_of(reply.answer_language)
        yield Sentence(f"In {language}: translating it needs `lsk pull {packages}`.", "soft")
    elif not turn.choices and reply.language != turn.asked_in and not turn.self_translated:
        yield Sentence(f"Machine translation from {name_of(reply.language)}.", "soft")
    if turn.self_translated:
        yield Sentence(
            f"No Argos package is installed for this, so {turn.model} translated for itself.", "soft"
        )
    if sure := turn.confidence:
        share = min(sure.value, 0.99)
        measured = f"On {sure.dataset}, the model was right {share:.0%} of the time when it was this sure."
        unsure = Sentence(f"The model is unsure. {measured}", "caution")
        yield unsure if sure.low else Sentence(measured, "soft")
    if reply.written and reply.written != reply.letter:
        choice = one_line(turn.choices[LETTERS.index(reply.written)])
        yield Sentence(
            f"The model contradicts itself: its reasoning says {reply.written}. {choice}", "caution"
        )
