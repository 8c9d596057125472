"""From wordings to checked translations: each unit once, through the cache, with retries.

A route is one translator, or two with English between them.
"""

import json
from collections.abc import Iterable, Sequence, Set
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

from lsk_tui.events import Event, Job, Tick, rewritten
from lsk_tui.records import Wording, digest
from lsk_tui.store import translations
from lsk_tui.store.database import Store
from lsk_tui.store.tables import TranslationRow
from lsk_tui.translation import checks, segments
from lsk_tui.translation.checks import Outputs
from lsk_tui.translation.translator import Draft, Drafted, Translator, Unit


@dataclass(frozen=True)
class Translated:
    """A checked translation. It is `unanswered` if a server's passing fault spoiled it: ask again later."""

    wording: Wording
    flags: tuple[str, ...] = ()
    unanswered: bool = False
    doubt: float | None = None

    @property
    def usable(self) -> bool:
        return checks.usable(self.flags)


@dataclass(frozen=True)
class _Part:
    """The question or one choice, translated."""

    text: str
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Advanced(Tick):
    """The `share` of the first attempts that is done."""

    share: float


def _translate_with(
    store: Store, translator: Translator, wordings: Sequence[Wording], outputs: Outputs, first: int = 0
) -> Job[list[Translated]]:
    """Translate and check each wording. A retry is kept only where it leaves fewer faults.

    `outputs` holds what the translator wrote before, and is added to. Attempts before `first` are skipped.
    """
    unanswered: set[Unit] = set()
    originals = {wording: (wording.question, *wording.choices) for wording in wordings}
    best: dict[Unit, list[_Part]] = {}
    todo = {strings: _spans(translator, strings) for strings in originals.values()}
    for attempt in range(first, translator.attempts):
        units = [strings[span] for strings, spans in todo.items() for span in spans]
        drafts = yield from _drafts(store, translator, units, attempt)
        for unit, draft in drafts.items():
            for original, text in zip(unit, draft.texts, strict=True):
                outputs.add(original, text)
        for strings, spans in todo.items():
            parts = best.setdefault(strings, [_Part(text) for text in strings])
            for span in spans:
                draft = drafts[strings[span]]
                trial = parts.copy()
                trial[span] = _checked(translator, strings[span], draft, outputs)
                parts[:] = _mended(strings, parts, trial) if attempt > first else trial
                if draft.unanswered:
                    unanswered.add(strings)
        todo = {
            strings: [span for span in _spans(translator, strings) if faulty & set(range(len(strings))[span])]
            for strings in todo
            if (faulty := _faulty(strings, best[strings]))
        }
    results = {it: _assembled(translator, it, parts, it in unanswered) for it, parts in best.items()}
    return [results[originals[wording]] for wording in wordings]


def uncached(store: Store, translator: Translator, wordings: Iterable[Wording]) -> set[Unit]:
    """The units that a first attempt would send to the translator."""
    originals = ((piece.question, *piece.choices) for wording in wordings for piece in _pieces(wording))
    units = {strings[span] for strings in originals for span in _spans(translator, strings)}
    return units - _cached(store, translator, units, 0).keys()


def _spans(translator: Translator, strings: Unit) -> list[slice]:
    """The slices of a wording to translate as one unit each, leaving out those without words."""
    if translator.together:
        return [] if all(map(segments.is_verbatim, strings)) else [slice(None)]
    return [slice(at, at + 1) for at, text in enumerate(strings) if not segments.is_verbatim(text)]


def _key(translator: Translator, version: str, unit: Unit, attempt: int) -> str:
    return digest(version, translator.source, translator.target, unit, attempt)


def _cached(store: Store, translator: Translator, units: Set[Unit], attempt: int) -> dict[Unit, Draft]:
    """The stored drafts, less an earlier version's failures, which may be a server's passing faults."""
    drafts = {}
    for version in (*translator.earlier, translator.version):
        keys = {_key(translator, version, unit, attempt): unit for unit in units}
        for key, row in translations.cached(store, keys).items():
            if version == translator.version or not row.flags:
                drafts[keys[key]] = Draft(tuple(json.loads(row.text)), tuple(row.flags))
    return drafts


def _drafts(store: Store, translator: Translator, units: list[Unit], attempt: int) -> Job[dict[Unit, Draft]]:
    """Each unit's draft, cached or new. New ones are stored at once, so a killed job repeats none."""
    keys = {unit: _key(translator, translator.version, unit, attempt) for unit in dict.fromkeys(units)}
    drafts = _cached(store, translator, keys.keys(), attempt)
    if missing := [unit for unit in keys if unit not in drafts]:
        with closing(translator.draft(missing, attempt)) as events:
            for event in events:
                if isinstance(event, Drafted):
                    drafts |= event.drafts
                    new = {unit: draft for unit, draft in event.drafts.items() if not draft.unanswered}
                    translations.add(store, [_row(translator, keys[it], it, new[it]) for it in new])
                    event = Tick() if attempt else Advanced(len(drafts) / len(keys))
                yield event
    return drafts


def _row(translator: Translator, key: str, unit: Unit, draft: Draft) -> TranslationRow:
    return TranslationRow(
        key=key,
        translator=translator.version,
        source_language=translator.source,
        language=translator.target,
        source=json.dumps(unit, ensure_ascii=False),
        text=json.dumps(draft.texts, ensure_ascii=False),
        flags=list(draft.flags),
    )


def _checked(translator: Translator, unit: Unit, draft: Draft, outputs: Outputs) -> list[_Part]:
    parts = []
    for original, text in zip(unit, draft.texts, strict=True):
        if segments.is_verbatim(original):
            parts.append(_Part(original))
        elif draft.flags and not text:
            parts.append(_Part(text, draft.flags))
        else:
            found = checks.check(original, text, translator.source, translator.target)
            own = draft.flags if all(draft.texts) else ()
            parts.append(_Part(text, (*own, *found, *outputs.flags(original, text))))
    return parts


def _merged(strings: Unit, parts: list[_Part]) -> set[int]:
    return {position + 1 for position in checks.merged(strings[1:], [part.text for part in parts[1:]])}


def _faulty(strings: Unit, parts: list[_Part]) -> set[int]:
    return _merged(strings, parts) | {at for at, part in enumerate(parts) if not checks.usable(part.flags)}


def _mended(strings: Unit, parts: list[_Part], retry: list[_Part]) -> list[_Part]:
    """The whole retry, or those of its parts that each remove a fault, whichever leaves fewer."""
    mixed = parts
    for at, part in enumerate(retry):
        trial = [*mixed[:at], part, *mixed[at + 1 :]]
        if part != mixed[at] and len(_faulty(strings, trial)) < len(_faulty(strings, mixed)):
            mixed = trial
    # Of equals, the first attempt stays, unless it has no text to show a reviewer.
    order = (mixed, retry) if all(part.text for part in mixed) else (retry, mixed)
    return min(order, key=lambda it: len(_faulty(strings, it)))


def _assembled(translator: Translator, strings: Unit, parts: list[_Part], unanswered: bool) -> Translated:
    flags = [flag for part in parts for flag in part.flags]
    if _merged(strings, parts):
        flags.append("same-choices")
    wording = Wording(parts[0].text, tuple(part.text for part in parts[1:]))
    if checks.words_left(strings[1:], wording.choices, translator.source, translator.target):
        flags.append("left-words")
    return Translated(wording, checks.in_order(flags), unanswered and not checks.usable(flags))


@dataclass(frozen=True)
class Route:
    """The translators that lead from one language to another, in order."""

    legs: tuple[Translator, ...]
    _outputs: dict[int, Outputs] = field(default_factory=dict, init=False, compare=False)

    @property
    def version(self) -> str:
        return "+".join(leg.version for leg in self.legs)

    def require(self) -> None:
        for leg in self.legs:
            leg.require()

    def close(self) -> None:
        for leg in self.legs:
            leg.close()
        self._outputs.clear()

    def recall(self, store: Store) -> None:
        """Load what the translators wrote before, so that new outputs are compared with it until `close`."""
        for number, leg in enumerate(self.legs):
            outputs = self._outputs[number] = Outputs()
            for unit, texts in translations.made_by(store, leg.version, leg.source, leg.target):
                for original, text in zip(json.loads(unit), json.loads(texts), strict=True):
                    outputs.add(original, text)

    def translate(
        self, store: Store, wordings: Sequence[Wording], *, again: bool = False
    ) -> Job[list[Translated]]:
        """Translate the wordings. An accepted answer whose translation fails the checks is left out.

        With `again`, each translator starts from its second way of decoding.
        """
        given = list(dict.fromkeys(piece for wording in wordings for piece in _pieces(wording)))
        results = [Translated(piece) for piece in given]

        def on_leg(number: int, event: Event) -> Event:
            return Advanced((number + event.share) / len(self.legs)) if isinstance(event, Advanced) else event

        for number, leg in enumerate(self.legs):
            outputs = self._outputs.get(number, Outputs())
            job = _translate_with(store, leg, [it.wording for it in results], outputs, again)
            steps = yield from rewritten(job, partial(on_leg, number))
            for at, (before, step) in enumerate(zip(results, steps, strict=True)):
                flags = checks.in_order(before.flags + step.flags)
                results[at] = Translated(step.wording, flags, before.unanswered or step.unanswered)
        done = dict(zip(given, results, strict=True))
        whole = []
        for wording in wordings:
            question, *answers = (done[piece] for piece in _pieces(wording))
            accepted = tuple(dict.fromkeys(it.wording.question for it in answers if it.usable))
            unanswered = any(it.unanswered for it in (question, *answers))
            whole.append(Translated(replace(question.wording, accepted=accepted), question.flags, unanswered))
        return whole


def _pieces(wording: Wording) -> list[Wording]:
    """What is translated. Each accepted answer stands alone, so that it cannot leak into its question."""
    return [replace(wording, accepted=()), *map(Wording, wording.accepted)]
