"""How a run differs from the set-up of the paper."""

import re
from collections.abc import Iterator

from lsk_tui.analysis.routing.study import Study
from lsk_tui.languages.codes import PAPER_LANGUAGES
from lsk_tui.store.tables import DatasetRow, RunRow
from lsk_tui.text import plural

LANGUAGES = frozenset(PAPER_LANGUAGES)
MODELS = (
    *("gemma-3-1b", "gemma-3-12b", "llama-3.2-1b", "llama-3.2-3b", "llama-3.1-8b"),
    *("qwen3-0.6b", "qwen3-8b", "qwen3-14b", "aya-23-8b"),
)
# Training and test questions, by a dataset's format without its punctuation.
SIZES = {"blend": (8000, 2000), "socialiqa": (8000, 2000), "cultureatlas": (5000, 1500)}
TRANSLATOR = "gpt-4o-mini"
EMBEDDER = "Qwen3-Embedding-0.6B"
MAX_TOKENS = 512


def paper_differences(
    run: RunRow, dataset: DatasetRow, study: Study, embedder: str, clustering: str
) -> Iterator[str]:
    """One sentence for each difference."""
    if not any(model in run.model.casefold() for model in MODELS):
        yield f"{run.model} is not one of the paper's nine models."
    sizes = SIZES.get("".join(filter(str.isalpha, dataset.format.casefold())))
    tested = int(study.matrix.test.sum())
    if sizes is None:
        yield "The questions were not imported as BLEnD, CultureAtlas or Social IQa."
    elif sizes != (len(study.matrix) - tested, tested):
        yield (
            f"{len(study.matrix) - tested:,} training and {tested:,} test questions, "
            f"where the paper has {sizes[0]:,} and {sizes[1]:,}."
        )
    folds = f", in {study.folds} folds" if study.folds else ""
    yield f"Related questions are held out together{folds}; the paper does not group them."
    languages = set(study.matrix.languages)
    if languages != LANGUAGES:
        others = f", and {plural(extra, 'other')}" if (extra := len(languages - LANGUAGES)) else ""
        yield f"{len(languages & LANGUAGES)} of the paper's 16 languages{others}."
    if not study.matrix.full.all():
        yield "The run is adaptive; the paper asks every question in every language."
    yield from _answering(run)
    if EMBEDDER not in embedder:
        yield f"Embedded with {embedder}, not {EMBEDDER}."
    if clustering != "k-means 12":
        yield f"Clustered by {clustering}; the paper's main results use k-means 12."


def _answering(run: RunRow) -> Iterator[str]:
    if run.source == "imported":
        yield "The answers were recorded elsewhere: their prompts, translations and decoding are unknown."
        return
    others = sorted({version for version in run.translators.values() if TRANSLATOR not in version})
    if others:
        names = dict.fromkeys(re.sub(r"@.*|(?<=^argos)-.*", "", version) for version in others)
        yield f"Translations come from {', '.join(names)}, not {TRANSLATOR}."
    if not run.reasoning:
        yield "The model answered without reasoning, as in the paper's Appendix B only."
    if run.protocol == "paper":
        yield "The prompts ask for the paper's JSON object, in our own wording."
    else:
        read = "the letters' probabilities" if run.readout.startswith(("logits", "logprobs")) else "its text"
        read = "the probability of each choice's text" if run.conditions.scoring == "text" else read
        yield f"The reply is free text, not JSON, and the answer is read from {read}."
    cap = run.conditions.max_tokens or (MAX_TOKENS if run.protocol == "paper" else None)
    if run.reasoning and cap != MAX_TOKENS:
        budget = f"a flat {cap}" if cap else "scaled to each script"
        yield f"The token budget is {budget}, not a flat {MAX_TOKENS}."
    if run.source == "llama.cpp":
        yield "The model is a GGUF file run greedily by llama.cpp, and may be quantised."
