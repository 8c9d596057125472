"""An asked question in other languages, and which of them is asked when no map says."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from lsk_tui.events import Job, Note
from lsk_tui.languages.registry import name_of
from lsk_tui.records import ENGLISH, Wording
from lsk_tui.workflows.ask.turns import Decision
from lsk_tui.workflows.workspace import Workspace

if TYPE_CHECKING:
    from lsk_tui.translation.pipeline import Translated
    from lsk_tui.translation.translator import Translator


class Versions:
    """One question in any language: as a run would ask it if a dataset holds it, and else translated.

    Where no translator is installed or named, the answering model is `lent` to translate. The store and the
    translators are imported only once another language is wanted.
    """

    def __init__(self, ws: Workspace, wording: Wording, source: str, translator: str | None) -> None:
        self._ws, self._translator = ws, translator
        self.wording, self.source = wording, source
        self._made: dict[str, Wording | None] = {source: wording}
        self.lent: Callable[[str, str], Job[Translator]] | None = None
        self.self_translated = False

    @cached_property
    def _stored(self) -> dict[str, Wording]:
        from lsk_tui.store import translations

        return translations.of_text(self._ws.store, self.wording)

    def reaches(self, language: str, *, borrowing: bool = True) -> bool:
        """Whether the question can be had in a language. Without `borrowing`, no lent model counts."""
        if language in self._made:
            return self._made[language] is not None
        borrows = borrowing and bool(self.lent)
        return language in self._stored or borrows or self._translates(self.source, language)

    def leads_back(self, language: str) -> bool:
        """Whether a reply in this language will be translated for the asker."""
        return language != self.source and (bool(self.lent) or self._translates(language, self.source))

    def missing(self, languages: Iterable[str]) -> list[str]:
        """What `lsk pull` must fetch to ask in these languages, and to bring an open answer back."""
        from lsk_tui.workflows.translate.translators import not_installed

        ways = [(self.source, code) for code in languages if not self.reaches(code)]
        ways += [] if self.wording.choices else [way[::-1] for way in ways]
        names = (name for way in ways for name in not_installed(self._ws, *way, self._translator))
        return list(dict.fromkeys(names))

    def remedy(self, languages: Iterable[str]) -> str:
        names = self.missing(languages)
        return f" (`lsk pull {' '.join(names)}`)" if names else ""

    def require(self, languages: Sequence[str]) -> None:
        if not self.lent and set(languages) - {self.source} and (names := self.missing(languages)):
            from lsk_tui.translation.translator import NotInstalledError

            raise NotInstalledError(*names)

    def get(self, language: str) -> Job[Wording | None]:
        """The question in a language, or None if that failed its checks. No translator is an error."""
        if language not in self._made and language in self._stored:
            self._made[language] = self._stored[language]
        elif language not in self._made:
            result = yield from self._translated(self.wording, self.source, language)
            self._made[language] = result.wording if result.usable else None
            if flags := ", ".join(result.flags):
                outcome = "is flagged" if result.usable else "is unusable"
                yield Note(f"The {name_of(language)} translation {outcome}: {flags}.", warning=True)
        return self._made[language]

    def back(self, text: str, language: str) -> Job[tuple[str, str]]:
        """A reply's answer in the asker's language if it can be had, with the language that it is in."""
        if text and self.leads_back(language):
            result = yield from self._translated(Wording(text), language, self.source)
            if result.usable:
                return result.wording.question, self.source
        return text, language

    def unrouted(self, why: str, usual: str = ENGLISH, map: str | None = None) -> Job[Decision]:
        """Decide without a map: an open question goes as typed, and choices in the `usual` language."""
        if not self.wording.choices:
            reason = f"{why}, so it is asked as it was typed."
            return Decision(languages=(self.source,), reason=reason, map=map)
        translated = self.reaches(usual, borrowing=False) and (yield from self.get(usual))
        code = usual if translated else self.source
        notice = "" if code == self.source else f"Asked in {name_of(code)}."
        reason = f"{why}, so it is answered in {name_of(code)}."
        return Decision(languages=(code,), reason=reason, map=map, notice=notice)

    def _translates(self, source: str, target: str) -> bool:
        from lsk_tui.workflows.translate.translators import can_translate

        return can_translate(self._ws, source, target, self._translator)

    def _translated(self, wording: Wording, source: str, target: str) -> "Job[Translated]":
        from lsk_tui.translation.pipeline import Route
        from lsk_tui.workflows.translate.translators import translate_wording

        if self.lent is None or self._translates(source, target):
            return (yield from translate_wording(self._ws, wording, source, target, self._translator))
        self.self_translated = True
        route = Route(((yield from self.lent(source, target)),))  # not closed, since the model is only lent
        return (yield from route.translate(self._ws.store, [wording]))[0]
