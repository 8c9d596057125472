"""An asked question in other languages."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from lsk_tui.events import Job, Note
from lsk_tui.languages import registry
from lsk_tui.records import Wording
from lsk_tui.workflows.workspace import Workspace


class Versions:
    """One question in any language: as a run would ask it if a dataset holds it, and else translated.

    The store and the translators are imported only once another language is wanted.
    """

    def __init__(self, ws: Workspace, wording: Wording, source: str, translator: str | None) -> None:
        self._ws, self._translator = ws, translator
        self.wording, self.source = wording, source
        self._made: dict[str, Wording | None] = {source: wording}

    @cached_property
    def _stored(self) -> dict[str, Wording]:
        from lsk_tui.store import translations

        return translations.of_text(self._ws.store, self.wording)

    def reaches(self, language: str) -> bool:
        if language in self._made:
            return self._made[language] is not None
        return language in self._stored or self._translates(self.source, language)

    def leads_back(self, language: str) -> bool:
        """Whether a reply in this language will be translated for the asker."""
        return language != self.source and self._translates(language, self.source)

    def missing(self, languages: Iterable[str]) -> list[str]:
        """What `lsk pull` must fetch to ask in these languages, and to bring an open answer back."""
        from lsk_tui.workflows.translate.translators import not_installed

        ways = [(self.source, code) for code in languages if not self.reaches(code)]
        ways += [] if self.wording.choices else [way[::-1] for way in ways]
        return list(
            dict.fromkeys(it for way in ways for it in not_installed(self._ws, *way, self._translator))
        )

    def remedy(self, languages: Iterable[str]) -> str:
        names = self.missing(languages)
        return f" (`lsk pull {' '.join(names)}`)" if names else ""

    def require(self, languages: Sequence[str]) -> None:
        if set(languages) - {self.source} and (names := self.missing(languages)):
            from lsk_tui.translation.translator import NotInstalledError

            raise NotInstalledError(*names)

    def get(self, language: str) -> Job[Wording | None]:
        """None when the translation failed its checks. A missing translator is an error."""
        if language not in self._made:
            self._made[language] = self._stored.get(language) or (yield from self._translate(language))
        return self._made[language]

    def back(self, text: str, language: str) -> Job[tuple[str, str]]:
        """A reply's answer in the asker's language if it can be had, with the language that it is in."""
        if text and self.leads_back(language):
            from lsk_tui.workflows.translate.translators import translate_wording

            result = yield from translate_wording(
                self._ws, Wording(text), language, self.source, self._translator
            )
            if result.usable:
                return result.wording.question, self.source
        return text, language

    def _translates(self, source: str, target: str) -> bool:
        from lsk_tui.workflows.translate.translators import can_translate

        return can_translate(self._ws, source, target, self._translator)

    def _translate(self, language: str) -> Job[Wording | None]:
        from lsk_tui.workflows.translate.translators import translate_wording

        result = yield from translate_wording(self._ws, self.wording, self.source, language, self._translator)
        if result.flags:
            outcome = "is flagged" if result.usable else "is unusable"
            name = registry.name_of(language)
            yield Note(f"The {name} translation {outcome}: {', '.join(result.flags)}.", warning=True)
        return result.wording if result.usable else None
