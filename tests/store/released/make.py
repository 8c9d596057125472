"""Writes this revision's filled store, map file and bundle: `python -m tests.store.released.make`.

Run it once for each new revision. A released file is never written again.
"""

import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from lsk_tui.analysis.routing import map_file
from lsk_tui.analysis.routing.results import ReportOptions
from lsk_tui.events import finish
from lsk_tui.records import Wording
from lsk_tui.settings import Settings
from lsk_tui.store import answers, caches, files, notes, questions, translations
from lsk_tui.store.answers import Reply
from lsk_tui.store.tables import TranslationRow
from lsk_tui.workflows.bundle import archive, creating
from lsk_tui.workflows.results import maps
from lsk_tui.workflows.run import managing
from lsk_tui.workflows.translate import corrections
from lsk_tui.workflows.workspace import Workspace
from tests.support import study
from tests.support.bundles import put, stand_in_assets
from tests.support.screens import save_turn

HERE = Path(__file__).resolve().parent


def fill(ws):
    made = study.fill(ws.store, 12, ("en", "de", "zh"))
    study.embed_by_topic(ws, made)
    notes.save(ws.store, managing.detail(ws, made.run).latest.answer, "Lucky, I think.", ["lucky"])
    answers.rule(ws.store, answers.Cell(made.run.id, made.question_ids[0], "en"), True)
    pick = Reply(key="pick", finish="end", text="German", prompt="Which language?")
    answers.add_pick(ws.store, made.run.id, made.question_ids[0], "de", pick)
    answers.add_chosen(ws.store, made.run.id, [(made.question_ids[-1], code) for code in ("en", "de", "zh")])
    rice = {"source_language": "en", "language": "de", "source": "rice", "text": "Reis"}
    translations.add(ws.store, [TranslationRow(key="rice", translator="made-up", **rice)])
    caches.add_file_hash(ws.store, "/models/toy-model.gguf", "1", "0" * 64)
    save_turn(ws, "first", "What do people in Iran eat?", {"en": "A", "zh": "B"})
    return finish(maps.build_map(ws, made.run, "customs", ReportOptions(clusters=4)))


def write_bundle(ws, path):
    """The filled store's dataset and map, with a correction, and a few bytes in place of each asset."""
    (question,) = questions.by_ids(ws.store, [2])
    corrections.correct(
        ws, question, "de", Wording("Welcher Sport?", ("Fußball", "Tennis", "Judo", "Schach"))
    )
    stand_in_assets()
    put("models/argos/argos-en-de/metadata.json", '{"from_code": "en", "to_code": "de"}')
    for name in ("model/model.bin", "sentencepiece.model"):
        put(f"models/argos/argos-en-de/{name}")
    spec = creating.BundleSpec(("tiny",), "en,de,zh", ("customs",), ("customs",), fetch=False)
    finish(creating.create(ws, path, spec))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Workspace(Settings()) as ws:
        row = fill(ws)
        if not (target := HERE / f"{map_file.VERSION}.lskmap").exists():
            maps.export_map(row, target)
        with closing(sqlite3.connect(ws.settings.db)) as connection:
            connection.execute("VACUUM INTO ?", [str(HERE / f"{files.HEAD}.db")])
        if not (target := HERE / f"{archive.VERSION}.tar").exists():
            write_bundle(ws, target)
