"""The short-answer grader beside recorded verdicts: agreement by model and by language, and its speed."""

import argparse
import json
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lsk_tui.languages.grading import matching_answer


def rows(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def part_of(question_id: str) -> str:
    """The grader's rules were written with the development third of the questions in view."""
    return "development" if zlib.crc32(question_id.encode()) % 3 == 0 else "held-out"


def line(name: str, counts: Counter[tuple[bool, bool]]) -> str:
    total = counts.total()
    agreed, ours, theirs = counts[True, True] + counts[False, False], counts[True, False], counts[False, True]
    return f"{name:28}{total:7,}{agreed / total:9.1%}{ours / total:11.1%}{theirs / total:15.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="questions.jsonl, and one file of answers for each model")
    parser.add_argument("--part", choices=("development", "held-out"))
    parser.add_argument("--model", action="append", help="only this model; may be repeated")
    parser.add_argument("--disagreements", type=Path, help="write them to this file")
    args = parser.parse_args()
    questions = {(row["id"], row["language"]): row for row in rows(args.folder / "questions.jsonl")}
    keys: dict[str, dict[str, str]] = defaultdict(dict)
    for row in questions.values():
        keys[row["id"]] = dict.fromkeys(row["accepted"], row["language"]) | keys[row["id"]]
    tables: dict[tuple[int, str], Counter[tuple[bool, bool]]] = defaultdict(Counter)
    differing, start = [], time.process_time()
    for path in sorted(args.folder.glob("*.jsonl")):
        if path.stem == "questions" or path.stem not in (args.model or [path.stem]):
            continue
        for reply in (it for it in rows(path) if args.part in (None, part_of(it["id"]))):
            language, question = reply["language"], questions[reply["id"], reply["language"]]
            matched = matching_answer(reply["answer"], keys[reply["id"]], question["question"], language)
            for group in enumerate((language, path.stem, part_of(reply["id"]), "all")):
                tables[group][matched is not None, reply["correct"]] += 1
            if (matched is not None) != reply["correct"]:
                differing.append(question | reply | {"matched": matched})
    print(f"{'':28}replies    agree  only ours  only recorded")
    print(*(line(name, counts) for (_, name), counts in sorted(tables.items())), sep="\n")
    print(f"{time.process_time() - start:.1f} s of processor time")
    if args.disagreements:
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in differing)
        args.disagreements.write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
