"""`lsk translate`, with its checks, retries and storage, against one CTranslate2 call per string.

python -m benchmarks.translation PACKAGE.argosmodel QUESTIONS_FILE [--size 300]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ctranslate2

from lsk_tui.assets import argos
from lsk_tui.events import finish
from lsk_tui.settings import EngineSettings, Settings
from lsk_tui.store import questions
from lsk_tui.translation.argos import DECODINGS, ArgosTranslator, load
from lsk_tui.workflows.data.importing import import_files
from lsk_tui.workflows.data.stored import sample_ids
from lsk_tui.workflows.translate.wordings import plan_translation, translate
from lsk_tui.workflows.workspace import Workspace


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def one_call_each(translator: ArgosTranslator, strings: list[str]) -> dict[str, float]:
    """Each distinct string's time with Argos's decoding and all threads. Both sides' models load first."""
    _, tokenizer = load(translator.package, translator.version, translator.threads)
    model = ctranslate2.Translator(str(translator.package.path / "model"), intra_threads=translator.threads)
    prefix = [[translator.package.target_prefix]] if translator.package.target_prefix else None

    def call(text: str) -> str:
        (result,) = model.translate_batch(
            [tokenizer.encode(text)], target_prefix=prefix, replace_unknowns=True, **DECODINGS[0].options
        )
        return str(tokenizer.decode(result.hypotheses[0]))

    call("Warming up.")
    return {text: seconds(partial(call, text)) for text in dict.fromkeys(strings)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="an .argosmodel that translates from English")
    parser.add_argument("questions", type=Path, help="any file that `lsk import` reads")
    parser.add_argument("--size", type=int, default=300, help="questions in the sample")
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        engine = EngineSettings(threads=given.threads)
        with Workspace(Settings(db=Path(scratch, "lsk.db"), models=Path(scratch), engine=engine)) as ws:
            package = finish(argos.pull(ws.settings, given.package))
            dataset = finish(import_files(ws, "benchmark", [given.questions])).dataset
            ids = sample_ids(ws, dataset, given.size)
            strings = [text for row in questions.by_ids(ws.store, ids) for text in (row.text, *row.choices)]
            plan = finish(plan_translation(ws, dataset, ids, [package.target], "argos"))
            (translator,) = plan.translators[package.target].legs
            assert isinstance(translator, ArgosTranslator)
            each = one_call_each(translator, strings)
            ours = seconds(lambda: finish(translate(ws, plan, ids)))
    distinct, every = sum(each.values()), sum(each[text] for text in strings)
    print(f"{len(ids):,} questions, {len(strings):,} strings, {len(each):,} of them distinct")
    print(f"lsk translate                 {ours:7.1f} s")
    print(f"one call per string           {every:7.1f} s  {every / ours:.1f}x  (repeats timed once)")
    print(f"one call per distinct string  {distinct:7.1f} s  {distinct / ours:.1f}x")


if __name__ == "__main__":
    main()
