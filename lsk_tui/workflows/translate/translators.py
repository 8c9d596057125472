"""Opening the translators that a spec names, and translating a question or a passage on demand."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

from lsk_tui.assets import argos, models
from lsk_tui.errors import LskError
from lsk_tui.events import Job, finish
from lsk_tui.inference.llamacpp.placement import usable_cores
from lsk_tui.records import ENGLISH, Wording
from lsk_tui.translation.argos import ArgosTranslator
from lsk_tui.translation.local import LocalTranslator
from lsk_tui.translation.openai import DEFAULT_MODEL, OpenAITranslator
from lsk_tui.translation.pipeline import Route, Translated
from lsk_tui.translation.translator import NotInstalledError, Translator, choice_for
from lsk_tui.workflows.engines import model_hash, open_engine
from lsk_tui.workflows.workspace import Workspace

MAX_THREADS = 16


def legs(source: str, target: str, spec: str) -> list[tuple[str, str]]:
    """The steps between two languages. Argos goes through English, and a chat model goes directly."""
    if source == target:
        return []
    if ENGLISH in (source, target) or choice_for(spec, target).kind in ("openai", "local"):
        return [(source, target)]
    return [(source, ENGLISH), (ENGLISH, target)]


def open_route(ws: Workspace, source: str, target: str, spec: str | None) -> Job[Route]:
    opened, absent = [], list[str]()
    for leg in legs(source, target, spec or ws.settings.translator):
        try:
            opened.append((yield from open_translator(ws, *leg, spec)))
        except NotInstalledError as error:
            absent += error.names
    if absent:
        raise NotInstalledError(*dict.fromkeys(absent))
    return Route(tuple(opened))


def open_translator(ws: Workspace, source: str, target: str, spec: str | None) -> Job[Translator]:
    """The translator for one direction. This loads no model and opens no connection."""
    choice = choice_for(spec or ws.settings.translator, source if target == ENGLISH else target)
    if choice.kind == "openai":
        return OpenAITranslator(ws.settings, choice.model or DEFAULT_MODEL, source, target)
    if choice.kind == "local":
        model = models.require(ws.settings, choice.model)
        if not model.on_disk:
            raise NotInstalledError(choice.model)
        model_id = yield from model_hash(ws, model)
        engine, prompts = partial(open_engine, ws, choice.model, study=0), models.prompts_for(model.name)
        return LocalTranslator(model.name, model_id, source, target, engine, prompts)
    name = argos.name_for(source, target)
    if (package := argos.find(ws.settings, name)) is None:
        raise NotInstalledError(name)
    return ArgosTranslator(package, ws.settings.engine.threads or min(MAX_THREADS, usable_cores()))


def translate_wording(
    ws: Workspace, wording: Wording, source: str, target: str, translator: str | None = None
) -> Job[Translated]:
    return (yield from translate_wordings(ws, [wording], source, target, translator))[0]


def translate_wordings(
    ws: Workspace, wordings: Sequence[Wording], source: str, target: str, translator: str | None = None
) -> Job[list[Translated]]:
    """Translate the wordings, or take their translations from the cache."""
    with closing((yield from open_route(ws, source, target, translator))) as route:
        return (yield from route.translate(ws.store, wordings))


def not_installed(ws: Workspace, source: str, target: str, translator: str | None) -> tuple[str, ...]:
    try:
        finish(open_route(ws, source, target, translator))
    except NotInstalledError as error:
        return error.names
    return ()


def can_translate(ws: Workspace, source: str, target: str, translator: str | None = None) -> bool:
    try:
        finish(open_route(ws, source, target, translator)).require()
    except LskError:
        return False
    return True
