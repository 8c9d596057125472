"""The llama.cpp engine: one worker process for each copy of the model."""

import queue
import threading
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import astuple, replace
from itertools import chain
from pathlib import Path

from lsk_tui.errors import LskError
from lsk_tui.events import TICK_SECONDS, Event, Job, Note, Tick, finish
from lsk_tui.inference.llamacpp.placement import (
    Machine,
    Placement,
    avoids_gpu,
    insists_on_gpu,
    plan,
    shortfall,
    usable_memory,
    visible_devices,
)
from lsk_tui.inference.llamacpp.process import (
    Count,
    Drop,
    EngineStoppedError,
    Inbox,
    Last,
    ModelInfo,
    Open,
    Place,
    Task,
    UseCopy,
    Worker,
    expect,
    ollama_remedy,
    receive,
)
from lsk_tui.inference.llamacpp.widening import Copy, is_untried, tidy, widen
from lsk_tui.inference.requests import BY_TOKENS, Completion, Request
from lsk_tui.inference.templates import ChatTemplate
from lsk_tui.settings import EngineSettings


class LocalEngine:
    readout = BY_TOKENS

    def __init__(self, name: str, identity: str) -> None:
        self.name, self.identity = name, identity
        self.versions: dict[str, str] = {}
        self.copy_untried = False
        self._inbox: Inbox = queue.SimpleQueue()
        self._room: dict[Worker, int] = {}
        self._dropping: set[Worker] = set()
        self._starting: Future[list[Event]] | None = None
        self._without_copy: tuple[Open, Placement] | None = None  # how to start again, while a copy is in use

    def start(self, parts: Sequence[Path], settings: EngineSettings, copy: Copy | None = None) -> Job[None]:
        """Read the model's header and plan its place. The weights load with the first request.

        A study names where a widened `copy` of the model belongs, to be used if it is quicker here.
        """
        yield from self._place(*self._probe(parts, settings), settings, copy)

    def start_conversing(self, parts: Sequence[Path], settings: EngineSettings) -> None:
        """Load one copy of the model, weights and all, while the caller does something else."""
        probe, opened = self._probe(parts, settings, conversing=True)
        started = self._starting = Future()

        def place() -> None:
            events: list[Event] = []
            try:
                finish(self._place(probe, opened, settings), events.append)
                started.set_result(events)
            except Exception as error:  # noqa: BLE001 - raised again by the first request
                started.set_exception(error)

        threading.Thread(target=place, daemon=True).start()

    def _probe(
        self, parts: Sequence[Path], settings: EngineSettings, *, conversing: bool = False
    ) -> tuple[Worker, Open]:
        opened = Open(parts[0], sum(part.stat().st_size for part in parts), conversing)
        return self._spawn(opened, {"CUDA_VISIBLE_DEVICES": ""} if avoids_gpu(settings) else {}), opened

    def _place(
        self, probe: Worker, opened: Open, settings: EngineSettings, copy: Copy | None = None
    ) -> Job[None]:
        machine = yield from expect(self._inbox, Machine)
        info = yield from expect(self._inbox, ModelInfo)
        self._template = ChatTemplate(_template_source(opened.path, info), info.bos, info.eos, info.adds_bos)
        self._context = min(settings.context, info.trained_context)
        placements = plan(machine, info.footprint, settings, usable_memory())
        if opened.conversing:
            placements = [placements[0].for_conversation(info.footprint)]
        if warning := shortfall(machine, info.footprint, settings, placements[0]):
            yield Note(warning, warning=True)
        self.versions = _versions(machine, info, placements)

        if copy:
            tidy(copy.path.parent)
        if copy and not placements[0].gpus:
            try:
                if (yield from self._use_copy(copy, probe, opened, machine, info, placements[0], settings)):
                    return
            except (LskError, OSError) as error:
                yield from self._give_up_copy(error, opened, placements[0])
                return
            self.copy_untried = is_untried(copy, machine, info)

        environments = [visible_devices(machine, placement) for placement in placements]
        workers = [probe]
        if any(environments):  # the probe holds a context on every GPU
            probe.close()
            self._inbox, self._room, workers = queue.SimpleQueue(), {}, []
        workers += [self._spawn(opened, environment) for environment in environments[len(workers) :]]
        for worker, placement in zip(workers, placements, strict=True):
            worker.send(Place(placement, self._context, insists_on_gpu(settings)))
            self._room[worker] = 2 * placement.max_slots  # a freed slot never waits for us

    def _use_copy(
        self,
        copy: Copy,
        worker: Worker,
        opened: Open,
        machine: Machine,
        info: ModelInfo,
        host: Placement,
        settings: EngineSettings,
    ) -> Job[bool]:
        """Put the worker on the copy, if that is faster. It loads now, while the model can still stand in."""
        speed = yield from widen(copy, opened.path, machine, info, host, worker)
        if speed is None:
            return False
        wide = replace(info.footprint, weights=copy.path.stat().st_size)
        (placement,) = plan(replace(machine, gpus=()), wide, settings, usable_memory())
        worker.send(Place(host, self._context))
        worker.send(UseCopy(copy.path, placement))
        yield from expect(self._inbox, UseCopy)
        self._room[worker] = 2 * placement.max_slots
        self._without_copy = opened, host
        self.versions["weights"] = "widened to BF16"
        yield Note(
            f"Using a BF16 copy, {speed:.1f} times as fast here: {copy.path}. --no-widen turns this off."
        )
        return True

    def _give_up_copy(self, error: Exception, opened: Open, host: Placement) -> Job[Worker]:
        """Start a worker on the model's own file, in place of one that may have died or hold the copy."""
        self.close()
        self._inbox, self._room, self._dropping = queue.SimpleQueue(), {}, set()
        worker = self._spawn(opened, {"CUDA_VISIBLE_DEVICES": ""})
        worker.send(Place(host, self._context))
        self._room[worker] = 2 * host.max_slots
        self.versions.pop("weights", None)
        cause = error.cause if isinstance(error, LskError) else error
        yield Note(f"No BF16 copy of the model is used, though it might be quicker. {cause}")
        return worker

    def prompt(self, request: Request) -> str:
        return self._template.prompt(request).text

    def decoding(self, request: Request) -> object:
        readout = request.readout and astuple(request.readout)
        return "greedy", request.max_tokens, request.stop_loops, readout, self._context

    def count_tokens(self, texts: Sequence[str]) -> Job[list[int]]:
        yield from self._ready()
        next(iter(self._room)).send(Count(tuple(texts)))
        return (yield from expect(self._inbox, list))

    def generate(self, requests: Iterable[Request | Event]) -> Generator[Event, None, None]:
        """Answer the requests. If the worker fails on a BF16 copy, the model's own file answers the rest."""
        source, unanswered = iter(requests), dict[int, Request]()

        def tracked() -> Iterator[Request | Event]:
            try:
                for item in source:
                    if isinstance(item, Request):
                        unanswered[item.id] = item
                    yield item
            except EngineStoppedError:  # another engine's, such as a translator's
                self._without_copy = None
                raise

        try:
            with closing(self._generate(tracked())) as events:
                for event in events:
                    if isinstance(event, Completion):
                        unanswered.pop(event.id, None)
                    yield event
        except EngineStoppedError as error:
            if self._without_copy is None:
                raise
            yield from self._give_up_copy(error, *self._without_copy)
            yield from self._generate(chain(unanswered.values(), source))

    def _generate(self, requests: Iterable[Request | Event]) -> Generator[Event, None, None]:
        waiting = chain(requests, [Last()])
        yield from self._ready()
        room = dict(self._room)
        try:
            while True:
                worker = max(room, key=room.__getitem__)
                if room[worker] and self._inbox.empty() and (item := next(waiting, None)):
                    if isinstance(item, Event):
                        yield item
                    elif isinstance(item, Last):
                        for each in room:
                            each.send(item)
                    else:
                        room[worker] -= 1
                        worker.send(Task(item, self._template.prompt(item)))
                    continue
                if room == self._room and self._inbox.empty():
                    return
                worker, message = yield from receive(self._inbox)
                room[worker] += isinstance(message, Completion)
                if isinstance(message, Event):
                    yield message
        finally:
            self._dropping = {worker for worker in self._room if room[worker] != self._room[worker]}
            for worker in self._dropping:
                worker.send(Drop())

    def close(self) -> None:
        self._without_copy = None
        for worker in self._room:
            worker.close()

    def _ready(self) -> Job[None]:
        """Wait until the model is placed, and the workers have dropped what was stopped."""
        if self._starting:
            while not wait([self._starting], TICK_SECONDS).done:
                yield Tick()
            events, self._starting = self._starting.result(), None
            yield from events
        while self._dropping:
            worker, message = yield from receive(self._inbox)
            if isinstance(message, Drop):
                self._dropping.discard(worker)

    def _spawn(self, opened: Open, environment: Mapping[str, str]) -> Worker:
        worker = Worker(self._inbox, environment)
        self._room[worker] = 0
        worker.send(opened)
        return worker


def _versions(machine: Machine, info: ModelInfo, placements: Sequence[Placement]) -> dict[str, str]:
    device = ", ".join(machine.gpus[index].name for placement in placements for index in placement.gpus)
    offloaded, layers = placements[0].gpu_layers, info.footprint.layers + 1
    part = f" for {offloaded} of {layers} layers" if 0 < offloaded < layers else ""
    return {"llama-cpp-python": machine.version, "device": (device or "CPU") + part}


def _template_source(path: Path, info: ModelInfo) -> str:
    beside = path.with_suffix(".jinja")
    if beside.is_file():
        return beside.read_text(encoding="utf-8-sig")
    if not info.template:
        raise LskError(
            f"{path} has no chat template, so it is probably a base model.",
            ollama_remedy(path)
            or f"Use an instruction-tuned GGUF, or save the model's template as {beside}.",
        )
    return info.template
