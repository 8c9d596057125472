"""Fixtures for the tests of the TUI."""

import gc

import pytest


@pytest.fixture(autouse=True)
def few_collections():
    """Collect garbage rarely, since each redraw makes so many objects that the search would dominate."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    yield
    gc.set_threshold(*usual)
