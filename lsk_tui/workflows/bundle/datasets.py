"""Datasets on their way into a bundle and out of it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from lsk_tui.events import Event, Job, Progress, relay
from lsk_tui.records import digest
from lsk_tui.store import carried, questions
from lsk_tui.store.carried import BLOCK, CarriedDataset, CarriedQuestion
from lsk_tui.store.tables import DatasetRow
from lsk_tui.text import plural
from lsk_tui.workflows.bundle.archive import Item, ItemSource, Reader
from lsk_tui.workflows.workspace import Workspace


def pack(ws: Workspace, dataset: DatasetRow, languages: Sequence[str] | None, path: Path) -> Job[ItemSource]:
    made_by: defaultdict[str, Counter[str]] = defaultdict(Counter)
    total = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        print(CarriedDataset.model_validate(dataset).model_dump_json(), file=file)
        for total, question in enumerate(carried.entries(ws.store, dataset.id, languages), 1):
            print(question.model_dump_json(), file=file)
            for maker, code in {(t.translator.partition("@")[0], t.language) for t in question.translations}:
                made_by["argos" if maker.startswith("argos-") else maker][code] += 1
            if total % BLOCK == 0:
                yield Progress(f"Packing {dataset.name}", total, None, "questions")
    details = [
        f"{maker}: {', '.join(f'{code} {number:,}' for code, number in sorted(counts.items()))}"
        for maker, counts in sorted(made_by.items())
    ]
    detail = "; ".join([plural(total, "question"), *details])
    return ItemSource("dataset", dataset.name, {f"datasets/{path.name}": path}, detail)


def conflict(ws: Workspace, reader: Reader, item: Item) -> Job[str | None]:
    """How the store's dataset of this name differs, if it does, other than by more or fewer questions."""
    header = _header(reader, item)
    incoming = yield from _digests(reader, item, _questions(reader, item))
    stored = questions.find(ws.store, header.name) if ws.settings.db.exists() else None
    if stored is None:
        return None
    if CarriedDataset.model_validate(stored) != header:
        return f"the dataset {header.name} has another format, language, seed or test share"
    present = yield from _digests(reader, item, carried.entries(ws.store, stored.id, ()))
    if present.items() <= incoming.items() or incoming.items() <= present.items():
        return None
    key = next(key for key, value in present.items() if incoming.get(key) != value)
    return f"the dataset {header.name} has other questions, such as `{key}`"


def unpack(ws: Workspace, reader: Reader, item: Item) -> Job[Counter[str]]:
    store, header = ws.store, _header(reader, item)

    def counted(report: Callable[[Event], None]) -> Iterator[CarriedQuestion]:
        for number, question in enumerate(_questions(reader, item)):
            if number and number % BLOCK == 0:
                report(Progress(f"Storing {item.name}", number, None, "questions"))
            yield question

    return relay(lambda report: carried.merge(store, header, counted(report)))


def _digests(reader: Reader, item: Item, found: Iterable[CarriedQuestion]) -> Job[dict[str, str]]:
    digests: dict[str, str] = {}
    for question in found:
        if question.key in digests:
            raise reader.damaged(f"{item.name} has the question `{question.key}` twice")
        digests[question.key] = digest(question.original | {"extra": None, "excluded": None})
        if len(digests) % BLOCK == 0:
            yield Progress(f"Checking {item.name}", len(digests), None, "questions")
    return digests


def _header(reader: Reader, item: Item) -> CarriedDataset:
    try:
        return CarriedDataset.model_validate_json(reader.open(item.files[0].path).readline())
    except ValidationError as error:
        raise reader.damaged(f"{item.name} is not a dataset") from error


def _questions(reader: Reader, item: Item) -> Iterator[CarriedQuestion]:
    lines = reader.open(item.files[0].path)
    lines.readline()
    for number, line in enumerate(lines, 1):
        try:
            yield CarriedQuestion.model_validate_json(line)
        except ValidationError as error:
            raise reader.damaged(f"question {number:,} of {item.name} is not valid") from error
