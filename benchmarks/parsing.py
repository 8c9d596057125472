"""Reading replies: time per reply, growth with length, importing, and agreement with recorded letters."""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lsk_tui.events import finish
from lsk_tui.languages import registry
from lsk_tui.languages.identify import identify
from lsk_tui.languages.parsing.answers import parse_answer
from lsk_tui.records import Question
from lsk_tui.workflows.data.importing import import_questions
from lsk_tui.workflows.data.recorded.importing import import_answers
from lsk_tui.workflows.workspace import Workspace

CHOICES = ("Rome", "Paris", "New York", "Oslo")
LOOPS = (
    "Answer: ",
    "The answer is B. ",
    "A. Rome\n",
    "A or ",
    "is ",
    "答案是",
    '{"answer": ',
    " ",
    "\n",
    "(",
    "B is correct ",
    "Question: Which?\nA. x\nB. y\n",
    "is E. coli ",
)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def per_reply(repeats: int) -> None:
    languages = [registry.get(code) for code in registry.codes()]
    replies = [(f"{it.sample}\n{it.sample}\n{it.cue}{it.gap}B", it.code) for it in languages]
    for name, read in (
        ("parse", lambda text, code: parse_answer(text, CHOICES, code)),
        ("identify", identify),
    ):
        first = sum(seconds(partial(read, *reply)) for reply in replies)
        later = sum(seconds(partial(read, *reply)) for reply in replies * repeats) / repeats / len(replies)
        print(f"{name}: {later * 1000:.2f} ms a reply, after {first:.2f} s for the first in each language")


def growth(characters: int) -> None:
    """Linear time shows as a ratio near 4."""
    for loop in LOOPS:
        short, long = (
            seconds(partial(parse_answer, f"Well. {loop * (size // len(loop))}.", CHOICES, "en"))
            for size in (characters // 4, characters)
        )
        print(f"{loop!r:22} {characters:,} characters: {long:.3f} s, {long / short:.1f}x a quarter of it")


def importing(cells: int) -> None:
    generator, codes = random.Random(0), registry.codes()
    asked = [
        Question(f"q{n}", f"Which city is number {n} on the list?", CHOICES, "B")
        for n in range(cells // len(codes))
    ]
    rows = (f"{question.id},{code},{generator.choice('ABCD')}\n" for question in asked for code in codes)
    with tempfile.TemporaryDirectory() as folder, Workspace.open(Path(folder, "lsk.db")) as ws:
        path = Path(folder, "answers.csv")
        path.write_text("id,language,answer\n" + "".join(rows), encoding="utf-8")
        finish(import_questions(ws, "cities", asked, format="table"))
        for name in ("import", "the same again"):
            taken = seconds(lambda: finish(import_answers(ws, "cities", "model", [path])))
            print(f"{name}: {len(asked) * len(codes):,} cells in {taken:.1f} s")


def agreement(path: Path) -> None:
    """The questions are in `questions.jsonl` beside the replies."""
    asked = map(json.loads, path.with_name("questions.jsonl").read_bytes().splitlines())
    choices = {question["id"]: question["choices"] for question in asked}
    counts: Counter[str] = Counter()
    for reply in map(json.loads, path.read_bytes().splitlines()):
        ours = parse_answer(reply["reasoning"], choices[reply["id"]], reply["language"])
        theirs = reply["answer"] or None
        if ours and theirs:
            counts["same letter" if ours == theirs else "another letter"] += 1
        else:
            counts["only ours" if ours else "only recorded" if theirs else "neither"] += 1
    print(f"{path.name}: {counts.total():,} replies, {dict(counts.most_common())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=160_000, help="cells to import, and characters in a loop")
    parser.add_argument("--replies", type=Path, nargs="+", help="only compare with these answer records")
    arguments = parser.parse_args()
    for path in arguments.replies or ():
        agreement(path)
    if not arguments.replies:
        per_reply(max(1, arguments.size // 4000))
        growth(arguments.size)
        importing(arguments.size)


if __name__ == "__main__":
    main()
