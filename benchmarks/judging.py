"""How well a judge tells right translations from wrong ones, at its own calibrated threshold.

    python -m benchmarks.judging MODEL es=Spain_data.json zh=China_data.json

The files are BLEnD's annotations. A right pair is one answer in English and in the local language. A wrong
pair takes its local half from another answer to the same question, with which it shares no English word.
"""

import argparse
import json
import random
from contextlib import closing
from pathlib import Path

from lsk_tui.events import finish
from lsk_tui.workflows.judge import Judge, Pair
from lsk_tui.workflows.workspace import Workspace


def pairs_in(path: Path, code: str, count: int) -> tuple[list[Pair], list[Pair]]:
    chance, questions = random.Random(1), list(json.loads(path.read_text(encoding="utf-8")).values())
    chance.shuffle(questions)
    right: list[Pair] = []
    wrong: list[Pair] = []
    for question in reversed(questions):
        usable = [it for it in question["annotations"] if _is_translated_words(it)]
        if len(usable) < 2 or len(right) == count:
            continue
        own, other = chance.sample(usable, 2)
        if set(" ".join(own["en_answers"]).split()).isdisjoint(" ".join(other["en_answers"]).split()):
            right.append(Pair("en", own["en_answers"][0], code, own["answers"][0]))
            wrong.append(Pair("en", own["en_answers"][0], code, other["answers"][0]))
    return right, wrong


def _is_translated_words(annotation: dict[str, list[str]]) -> bool:
    texts = annotation["answers"][:1] + annotation["en_answers"][:1]
    return len(set(texts)) == 2 and not any(map(str.isdigit, "".join(texts)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("files", nargs="+", metavar="CODE=FILE")
    parser.add_argument("--pairs", type=int, default=50, help="of each kind, for each language")
    args = parser.parse_args()
    with Workspace.open() as ws, closing(finish(Judge.named(ws, args.model))) as judge:
        for code, _, file in (it.partition("=") for it in args.files):
            if (thresholds := finish(judge.thresholds("en", code))) is None:
                print(f"{code}: the judge cannot be used.")
                continue
            right, wrong = pairs_in(Path(file), code, args.pairs)
            odds = finish(judge.odds(right + wrong, "Judging"))
            caught, alarms = (sum(odds[it] < thresholds.doubt for it in kind) for kind in (wrong, right))
            print(f"{code}: it doubts {caught} of {len(wrong)} wrong pairs, and {alarms} right ones.")


if __name__ == "__main__":
    main()
