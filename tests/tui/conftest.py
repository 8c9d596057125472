"""Fixtures for the tests of the TUI."""

import gc

import pytest
from textual.css.stylesheet import Stylesheet

from tests.support.screens import small_workspace

PARSED = {}


@pytest.fixture
def ws(isolated):
    """A workspace that is offline, and has few clusters."""
    with small_workspace() as workspace:
        yield workspace


@pytest.fixture(autouse=True)
def few_collections():
    """Collect garbage rarely, since each redraw makes so many objects that the search would dominate."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    yield
    gc.set_threshold(*usual)


@pytest.fixture(autouse=True)
def styles_parsed_once(monkeypatch):
    """Share parsed styles among apps. Textual parses them all again for each app and each new screen."""
    parse = Stylesheet._parse_rules

    def remembered(stylesheet, *source, **options):
        key = source, tuple(options.items()), tuple(stylesheet._variables.items())
        if key not in PARSED:
            PARSED[key] = parse(stylesheet, *source, **options)
        return PARSED[key]

    monkeypatch.setattr(Stylesheet, "_parse_rules", remembered)
