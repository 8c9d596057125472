"""How often a question is taken for the wrong language, when English is the usual one."""

import argparse
import csv
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.grading import part_of, rows
from lsk_tui.languages.questions import question_language

BLEND = {"Algeria": "ar", "China": "zh", "Ethiopia": "am", "Mexico": "es", "South_Korea": "ko", "Spain": "es"}


def questions(data: Path) -> Iterator[tuple[str, str]]:
    """Each question's language and text."""
    for path in sorted(data.glob("recorded/*/questions.jsonl")) + sorted(data.glob("simulated/*.jsonl")):
        yield from ((row.get("language", "en"), row["question"]) for row in rows(path))
    for path in sorted(data.glob("global_mmlu/*/test.jsonl")):
        yield from ((path.parent.name, row["question"]) for row in rows(path))
    yield from (("en", row["question"]) for row in rows(data / "mmmlu/en_cais_mmlu.jsonl"))
    for path in sorted(data.glob("mmmlu/test/*.csv")):
        yield from ((path.stem[5:7].lower(), row["Question"]) for row in table(path))
    for path in sorted(data.glob("social_iqa/socialiqa-train-dev/*.jsonl")):
        yield from (("en", f"{row['context']} {row['question']}") for row in rows(path))
    for path in sorted(data.glob("blend/mc_*.csv")):
        prompts = (row["prompt"] for row in table(path) if "prompt" in row)
        yield from (("en", prompt.partition("Without any explanation")[0]) for prompt in prompts)
    for path in sorted(data.glob("blend/short_answers/annotations/*_data.json")):
        for row in json.loads(path.read_text(encoding="utf-8")).values():
            yield "en", row["en_question"]
            yield BLEND.get(path.stem.removesuffix("_data"), "en"), row["question"]


def table(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as lines:
        yield from csv.DictReader(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="with blend/, global_mmlu/, mmmlu/, social_iqa/ and recorded/"
    )
    parser.add_argument("--part", choices=("development", "held-out"), default="held-out")
    parser.add_argument("--mistakes", action="store_true", help="list them")
    args = parser.parse_args()
    found: dict[str, Counter[bool]] = defaultdict(Counter)
    for code, text in sorted({(code, text.strip()) for code, text in questions(args.data)}):
        if part_of(text) == args.part:
            taken = question_language(text)
            found[code][taken == code] += 1
            if args.mistakes and taken != code:
                print(f"{code} as {taken}: {text[:150]!r}")
    others = [counts for code, counts in found.items() if code != "en"]
    for name, counts in [*sorted(found.items()), ("all but English", sum(others, Counter[bool]()))]:
        print(
            f"{name:24}{counts.total():7,} asked{counts[False]:5} wrong{counts[True] / counts.total():9.2%}"
        )


if __name__ == "__main__":
    main()
