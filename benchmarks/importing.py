"""Time and peak memory of `lsk import` on made-up rows in BLEnD's shape.

python -m benchmarks.importing --rows 300000
"""

import argparse
import csv
import json
import random
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.commands import measure

COUNTRIES = [f"Country_{number}" for number in range(16)]
TEMPLATES = 320
INSTRUCTION = "Without any explanation, choose one of the letters below, and give it as a JSON object."


def rows(count: int) -> Iterator[dict[str, str]]:
    """About 5,000 distinct questions, each repeated with other distractors."""
    rng = random.Random(0)
    for number in range(count):
        template, country = rng.randrange(TEMPLATES), rng.choice(COUNTRIES)
        choices = dict(zip("ABCD", (f"local dish {n}" for n in rng.sample(range(9000), 4)), strict=True))
        listed = "\n".join(f"{letter}. {text}" for letter, text in choices.items())
        question = f"What do most families in {country} eat together on the evening of holiday {template}?"
        yield {
            "MCQID": f"T-{template}_{number}",
            "ID": f"T-{template}",
            "country": country,
            "prompt": f"{question} {INSTRUCTION}\n\n{listed}\n\nAnswer:",
            "choices": json.dumps(choices, indent=4),
            "choice_countries": json.dumps(
                dict(zip("ABCD", rng.sample(COUNTRIES, 4), strict=True)), indent=4
            ),
            "answer_idx": rng.choice("ABCD"),
        }


def write(path: Path, records: Iterable[dict[str, str]]) -> None:
    """As a stream, since a child process's peak memory starts at its parent's size."""
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, list(next(rows(1))))
            writer.writeheader()
            writer.writerows(records)
        else:
            file.writelines(("," if place else "[") + json.dumps(row) for place, row in enumerate(records))
            file.write("]")


def imported(path: Path, db: Path) -> str:
    seconds, megabytes, output = measure(["import", str(path), "--name", "blend", "--db", str(db)], db.parent)
    return f"{seconds:5.1f} s {megabytes:5.0f} MB peak   {output.splitlines()[-1]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300_000)
    count = parser.parse_args().rows
    print(f"{count:,} rows; the target for 300,000 is under 60 s and 1,000 MB")
    with tempfile.TemporaryDirectory() as folder:
        for format in ("csv", "json"):
            path, db = Path(folder, f"blend.{format}"), Path(folder, f"{format}.db")
            write(path, rows(count))
            print(f"{format:<5} first {imported(path, db)}", flush=True)
        print(f"{format:<5} again {imported(path, db)}")


if __name__ == "__main__":
    main()
