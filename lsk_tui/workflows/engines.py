"""A model's name, identity and engine."""

from collections.abc import Sequence

from lsk_tui.assets import models
from lsk_tui.assets.files import file_sha256
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.inference.requests import Engine
from lsk_tui.records import digest
from lsk_tui.settings import EngineSettings
from lsk_tui.workflows.workspace import Workspace

WORTH_WIDENING = 200  # answers, which repay writing and timing a copy


def model_name(ws: Workspace, given: str | None) -> str:
    name = given or ws.settings.model
    if name is None:
        raise LskError(
            "No model was named.", "Give --model, or set `model` in lsk.toml. `lsk models` lists them."
        )
    return name


def open_engine(
    ws: Workspace,
    model: str,
    servers: Sequence[str] = (),
    settings: EngineSettings | None = None,
    *,
    study: int | None = None,
    seconds: float | None = None,
    conversing: bool = False,
) -> Job[Engine]:
    """Open a model's engine, which the caller closes. A missing model is fetched first.

    A `study` of so many answers may run on a widened copy of the model, and a large one may make it.
    Servers that keep it waiting are given up after `seconds`.
    One for `conversing` is still loading when it is returned, and has no identity: hashing takes time.
    """
    if servers:
        from lsk_tui.inference.server.endpoint import endpoint
        from lsk_tui.inference.server.engine import ServerEngine
        from lsk_tui.store import runs

        for server in servers:
            endpoint(server).require(ws.settings)
        served = yield from ServerEngine(model, servers, ws.settings.server_concurrency, seconds).connect()
        if ws.settings.db.exists():
            served.recognise((run.model_id, run.versions) for run in runs.listed(ws.store))
        return served

    from lsk_tui.inference.llamacpp.engine import LocalEngine
    from lsk_tui.inference.llamacpp.placement import CONVERSATION_SLOTS
    from lsk_tui.inference.llamacpp.widening import Copy

    file = yield from models.obtain(ws.settings, model)
    settings, copy = settings or ws.settings.engine, None
    if conversing:
        engine = LocalEngine(file.name, "")
        engine.start_conversing(file.parts, settings.but(slots=settings.slots or CONVERSATION_SLOTS))
        return engine
    engine = LocalEngine(file.name, (yield from model_hash(ws, file)))
    if study is not None and settings.widen:
        copy = Copy(models.widened_path(ws.settings, file, engine.identity), study >= WORTH_WIDENING)
    try:
        yield from engine.start(file.parts, settings, copy)
    except BaseException:
        engine.close()
        raise
    return engine


def model_hash(ws: Workspace, model: models.Model) -> Job[str]:
    """The GGUF's SHA-256, or a digest of its parts'. A file is read again only when it has changed."""
    from lsk_tui.store import caches

    hashes = []
    for path in (part.resolve() for part in model.parts):
        status = path.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        sha256 = caches.file_hash(ws.store, str(path), stamp)
        if sha256 is None:
            sha256 = yield from file_sha256(path, f"Hashing {path.name}")
            caches.add_file_hash(ws.store, str(path), stamp, sha256)
        hashes.append(sha256)
    return hashes[0] if len(hashes) == 1 else digest(hashes)
