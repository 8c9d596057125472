"""Argos packages run straight on CTranslate2, many sentences at a time.

`argostranslate.translate` is never imported: it downloads sentence splitters and logs the user's text.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import regex

from lsk_tui.assets.argos import Package, fingerprint
from lsk_tui.errors import LskError
from lsk_tui.events import Event
from lsk_tui.records import digest
from lsk_tui.translation import checks, segments
from lsk_tui.translation.translator import Draft, Drafted, Translator, Unit

BATCH_TOKENS = 192
MAX_OUTPUT_TOKENS = 512
UNSPACED = ("zh", "ja")


@dataclass(frozen=True)
class Decoding:
    """One attempt's settings. Without `stand_ins`, text is split at its blanks and formulas."""

    options: dict[str, float]
    stand_ins: bool = True
    as_sentence: bool = False


# The first is Argos's own. Short strings fail most, being unlike the models' training sentences.
DECODINGS = (
    Decoding({"beam_size": 4, "length_penalty": 0.2}),
    Decoding({"beam_size": 4, "length_penalty": 1.0, "repetition_penalty": 1.2}, as_sentence=True),
    Decoding({"beam_size": 1, "repetition_penalty": 1.5, "no_repeat_ngram_size": 2}, stand_ins=False),
)


@dataclass(frozen=True)
class _Layout:
    """A string split into pieces to translate or keep, with the formulas that placeholders hide."""

    pieces: list[tuple[str, str]]
    stand_ins: dict[str, str]

    @cached_property
    def sentences(self) -> set[str]:
        return {piece for piece, _ in self.pieces if not segments.is_verbatim(piece)}


@dataclass
class ArgosTranslator(Translator):
    package: Package
    threads: int = 1
    together = False
    attempts = len(DECODINGS)

    def __post_init__(self) -> None:
        self.source, self.target = self.package.source, self.package.target

    @cached_property
    def version(self) -> str:  # type: ignore[override]  # hashing the model waits until it is needed
        identity = digest(fingerprint(self.package), repr(DECODINGS), MAX_OUTPUT_TOKENS, checks.VERSION)
        return f"{self.package.name}@{identity[:12]}"

    def draft(self, units: Sequence[Unit], attempt: int) -> Generator[Event, None, None]:
        decoding = DECODINGS[attempt]
        waiting = {unit: _lay_out(unit[0], decoding) for unit in units}
        wanted = sorted({sentence for layout in waiting.values() for sentence in layout.sentences})
        done: dict[str, tuple[str, bool]] = {}
        for batch in self._decode(wanted, decoding):
            done |= batch
            ready = [unit for unit, layout in waiting.items() if layout.sentences <= done.keys()]
            yield Drafted({unit: self._join(waiting.pop(unit), done) for unit in ready})
        yield Drafted({unit: self._join(layout, done) for unit, layout in waiting.items()})

    def _decode(self, sentences: list[str], decoding: Decoding) -> Iterator[dict[str, tuple[str, bool]]]:
        """Batches of sentences with their translations and whether each was cut off."""
        model, tokenizer = load(self.package, self.version, self.threads)
        prefix = [self.package.target_prefix] if self.package.target_prefix else []
        given = {text: _as_sentence(text) if decoding.as_sentence else text for text in sentences}
        tokens = {text: tokenizer.encode(given[text]) for text in sentences}

        def decoded(batch: tuple[int, list[str]]) -> dict[str, tuple[str, bool]]:
            limit, texts = batch
            results = model.translate_batch(
                [tokens[text] for text in texts],
                target_prefix=[prefix] * len(texts) if prefix else None,
                replace_unknowns=True,
                max_decoding_length=limit,
                max_input_length=0,
                **decoding.options,
            )
            outputs = {}
            for text, best in zip(texts, (result.hypotheses[0] for result in results), strict=True):
                output = tokenizer.decode(best[len(prefix) :]).strip()
                outputs[text] = output if given[text] == text else output.rstrip(".。।"), len(best) >= limit
            return outputs

        with ThreadPoolExecutor(2 * self.threads) as pool:  # a batch waits for each of the model's threads
            yield from pool.map(decoded, _batches(tokens))

    def _join(self, layout: _Layout, done: dict[str, tuple[str, bool]]) -> Draft:
        text, flags = "", set()
        for position, (piece, gap) in enumerate(layout.pieces, 1):
            output, cut = done[piece] if piece in layout.sentences else (piece, False)
            if cut or not output:
                flags.add("cut-off" if cut else "empty")
            if "\n" not in gap and position < len(layout.pieces):
                gap = "" if self.target in UNSPACED and not output[-1:].isascii() else " "
            text += output + gap
        for stand_in, kept in layout.stand_ins.items():
            text = regex.sub(rf"(?i){stand_in[0]} ?{stand_in[1:]}(?!\d)", kept.replace("\\", r"\\"), text)
        return Draft((text,), checks.in_order(flags))


@lru_cache(maxsize=2)
def load(package: Package, _version: str, threads: int) -> tuple[Any, Any]:
    """The package's model and tokenizer, which are kept until its version changes."""
    try:
        return package.load(threads)
    except (RuntimeError, ValueError, OSError) as error:
        raise LskError(
            f"The Argos package in {package.path} does not load: {error}.",
            f"Delete that folder and run `lsk pull {package.name}`.",
        ) from error


def _lay_out(text: str, decoding: Decoding) -> _Layout:
    """Hide what must stay from the decoder, which turns `_` into a space and the numeral I into a pronoun."""
    stretches, kept = segments.around_kept(text)
    if not decoding.stand_ins:
        pieces = []
        for words, span in zip(stretches, [*kept, ""], strict=True):
            pieces += segments.sentences(words) + ([(span, " ")] if span else [])
        return _Layout([*pieces[:-1], (pieces[-1][0], "")], {})
    letter = next((letter for letter in "XZYWJ" if not regex.search(rf"(?i){letter} ?\d", text)), "X")
    stand_ins = {f"{letter}{number}": span for number, span in enumerate(kept, 1)}
    hidden = "".join(words + name for words, name in zip(stretches, [*stand_ins, ""], strict=True))
    return _Layout(segments.sentences(hidden), stand_ins)


def _as_sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}." if text[-1].isalnum() else text


def _batches(tokens: dict[str, list[str]]) -> Iterator[tuple[int, list[str]]]:
    """Sentences of like length with their output limit, which never depends on what shares their batch."""
    by_limit = defaultdict(list)
    for text in sorted(tokens, key=lambda text: len(tokens[text])):
        by_limit[min(MAX_OUTPUT_TOKENS, 1 << (3 * len(tokens[text]) + 16).bit_length())].append(text)
    for limit, texts in by_limit.items():
        size = max(8, BATCH_TOKENS // (len(tokens[texts[-1]]) + 1))
        for start in range(0, len(texts), size):
            yield limit, texts[start : start + size]
