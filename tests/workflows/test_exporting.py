"""Questions survive each format, coming in and going out."""

from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from lsk_tui.records import LETTERS
from lsk_tui.workflows.data.managing import export_questions
from tests.support.question_files import load, stored, write

AWKWARD = [
    "None",
    "NA",
    "007",
    "1/2",
    "5,000,000",
    "1.50",
    "TRUE",
    "=1+1",
    "'=x",
    "-5",
    "A",
    "0",
    "[1]",
    "#N/A",
]
TEXT = st.sampled_from(AWKWARD) | st.text("ab é首ع🙂,;|\t\n\"'\\=-{[", min_size=1, max_size=12).map(
    str.strip
).filter(bool)
SEEDED = settings(
    derandomize=True, database=None, deadline=None, max_examples=15, suppress_health_check=list(HealthCheck)
)
NAMES = map("set{}".format, count())


@st.composite
def records(draw):
    made = []
    for number in range(draw(st.integers(1, 4))):
        choices = draw(st.lists(TEXT, min_size=2, max_size=10))
        answer = draw(st.sampled_from(LETTERS[: len(choices)]))
        labels = {"country": draw(st.none() | TEXT), "topic": draw(st.none() | TEXT)}
        made.append(
            {"id": f"00{number}", "question": draw(TEXT), "choices": choices, "answer": answer, **labels}
        )
    return made


def spread(record):
    rest = {key: value for key, value in record.items() if key != "choices"}
    return rest | dict(zip(LETTERS, record["choices"], strict=False))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
@SEEDED
@given(records())
def test_questions_come_in_unchanged(workspace, suffix, made):
    name = next(NAMES)
    rows = [spread(record) for record in made] if suffix in ("csv", "tsv", "xlsx") else made
    assume(suffix not in ("csv", "tsv", "xlsx") or "#N/A" not in repr(made))  # there, a formula's error
    load(workspace, write(f"in.{suffix}", rows), name=name, language="en")
    found = [
        (q.id, q.question, list(q.choices), q.answer, q.country, q.topic)
        for q in stored(workspace, name).values()
    ]
    assert found == [tuple(record.values()) for record in made]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@SEEDED
@given(records(), TEXT)
def test_an_export_imports_as_the_same_questions_translations_and_split(workspace, suffix, made, german):
    name, copy = next(NAMES), next(NAMES)
    translation = made[0] | {"language": "de", "question": german}
    load(workspace, write("in.jsonl", [*made, translation]), name=name, test_share=0.5)
    assert export_questions(workspace, name, None, Path(f"out.{suffix}"), translations=True) == len(made) + 1
    load(workspace, f"out.{suffix}", name=copy, seed=9)
    assert stored(workspace, copy) == stored(workspace, name)
