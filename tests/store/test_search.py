"""Searching traces in any script."""

import os
import signal
import sqlite3
import threading
from contextlib import closing

import pytest

from lsk_tui.store import answers, trace_filter, traces
from lsk_tui.store.answers import Cell, Reply
from lsk_tui.store.trace_filter import TraceFilter
from tests.support import study

REPLIES = {
    "zh": "北京是中国的首都",
    "th": "กรุงเทพเป็นเมืองหลวง",
    "ru": "МОСКВА — столица. Да",
    "de": 'Die Straße in Köln: 100% "sicher" AND OR NEAR(a b) x*y',
    "bn": "\u09b8\u09ae\u09df \u09a6\u09bf\u09a8",  # the first word ends in a precomposed dotted letter
    "el": "ΟΔΌΣ, 300 \u212a [a-z]^?",  # with the Kelvin sign
    "vi": "Ha\u0300 No\u0323\u0302i",  # decomposed
}
SEARCHES = {
    "首都": "zh",  # the last two characters of the text
    "京": "zh",
    "中国 北京": "zh",
    "เมือง": "th",
    "москва": "ru",
    "ДА": "ru",
    "KÖLN straße": "de",
    "ß": "de",
    '"in Köln"': "de",
    '"Köln in"': "",
    "0%": "de",
    'NEAR(a x*y "sicher AND': "de",
    "οδός": "el",
    '"300 k"': "el",
    "[a-z]^?": "el",
    "[a-z]?": "",
    "x*": "de",
    "s*r": "",
    "_": "",
    "首都 köln": "",
    "\u09b8\u09ae\u09af\u09bc": "bn",
    "\u09b8\u09ae\u09df": "bn",
    "Nội": "vi",
    "kö\0": "de",
    "breakfast": "bn de el ru th vi zh",  # the English question belongs to each of its traces
    '  ""  ': "bn de el ru th vi zh",
}


@pytest.fixture
def run(workspace):
    made = study.fill(workspace.store, 2, ["en"])
    for language, text in REPLIES.items():
        store_reply(workspace, made.run, language, text)
    return made.run


def store_reply(workspace, run, language, text):
    cell = Cell(run_id=run.id, question_id=1, language=language)
    answers.add(workspace.store, [(cell, Reply(key=text, finish="end", text=text, prompt=""))])


def languages(workspace, run, typed):
    ids = traces.find(workspace.store, run, TraceFilter(languages=tuple(REPLIES), search=typed))
    return " ".join(trace.language for trace in traces.read(workspace.store, ids))


def test_words_are_found_in_any_script_case_and_spelling(workspace, run):
    assert {typed: languages(workspace, run, typed) for typed in SEARCHES} == SEARCHES


def test_a_redone_answer_is_found_by_its_new_text_only(workspace, run):
    store_reply(workspace, run, "zh", "上海")
    assert (languages(workspace, run, "首都"), languages(workspace, run, "上海")) == ("", "zh")


def test_each_letter_finds_all_that_sqlites_own_full_text_search_finds():
    letters = [it for it in map(chr, range(0x20000)) if it.lower() != it or it.upper() != it]
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='trigram')")
        index.executemany("INSERT INTO texts VALUES (?)", [(it * 3,) for it in letters])
        for letter in letters:
            found = {text[0] for (text,) in index.execute("SELECT text FROM texts(?)", (f'"{letter * 3}"',))}
            assert found <= set(trace_filter._cases(letter)), letter


def test_ctrl_c_interrupts_a_query(workspace):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    with pytest.raises(KeyboardInterrupt), workspace.store.read() as session:
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        session.connection().exec_driver_sql(endless)
