"""The llama.cpp engine: one worker process for each copy of the model."""

import queue
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import astuple, replace
from itertools import chain
from pathlib import Path

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Job, Note, in_thread
from lsk_tui.inference.llamacpp import process
from lsk_tui.inference.llamacpp.placement import Machine, Placement, avoids_gpu, plan, usable_memory
from lsk_tui.inference.llamacpp.process import ModelInfo, Worker, expect, receive
from lsk_tui.inference.llamacpp.widening import Copy, Trial, tidy
from lsk_tui.inference.requests import BY_TOKENS, Completion, Request
from lsk_tui.inference.templates import ChatTemplate
from lsk_tui.settings import EngineSettings

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


class LocalEngine:
    readout = BY_TOKENS

    def __init__(self, name: str, identity: str) -> None:
        self.name, self.identity = name, identity
        self.versions: dict[str, str] = {}
        self.copy_untried = False
        self._inbox: process.Inbox = queue.SimpleQueue()
        self._room: dict[Worker, int] = {}
        self._dropping: set[Worker] = set()
        self._starting: Future[list[Event]] | None = None
        self._on_copy: Worker | None = None

    def start(
        self,
        parts: Sequence[Path],
        settings: EngineSettings,
        copy: Copy | None = None,
        *,
        conversing: bool = False,
    ) -> Job[None]:
        """Read the model's header and plan its place. The weights load with the first request.

        A study names where a widened `copy` of the model belongs, to be used if it is quicker here.
        """
        self._opened = process.Open(parts[0], sum(part.stat().st_size for part in parts), conversing)
        self._settings = settings
        return self._place(self._spawn(NO_GPU if avoids_gpu(settings) else {}), copy)

    def start_conversing(self, parts: Sequence[Path], settings: EngineSettings) -> None:
        """Load one copy of the model, weights and all, while the caller does something else."""
        self._starting = ThreadPoolExecutor().submit(list, self.start(parts, settings, conversing=True))

    def _place(self, probe: Worker, copy: Copy | None) -> Job[None]:
        machine = yield from expect(self._inbox, Machine)
        info = yield from expect(self._inbox, ModelInfo)
        source = _template_source(self._opened.path, info)
        self._template = ChatTemplate(source, info.bos, info.eos, info.adds_bos)
        self._context = min(self._settings.context, info.trained_context)
        placements = plan(machine, info.footprint, self._settings, usable_memory())
        if self._opened.conversing:
            placements = [placements[0].for_conversation(info.footprint)]
        self._first = placements[0]
        if warning := machine.shortfall(info.footprint, self._settings, self._first):
            yield Note(warning, warning=True)
        self.versions = _versions(machine, info, placements)

        if copy:
            tidy(copy.path.parent)
        if copy and not self._first.gpus:
            trial = Trial(copy, machine, info)
            try:
                if copy.worth_making and trial.is_untried:
                    yield from trial.run(self._opened.path, self._first, probe)
                if trial.is_usable:
                    yield from self._use_copy(trial, probe, machine, info)
                    return
            except (LskError, OSError) as error:
                yield self._give_up_copy(error)
                return
            self.copy_untried = trial.is_untried

        environments = [machine.visible_devices(placement) for placement in placements]
        if any(environments):  # the probe holds a context on every GPU
            self._dismiss()
        for environment in environments[len(self._room) :]:
            self._spawn(environment)
        for worker, placement in zip(self._room, placements, strict=True):
            self._assign(worker, placement)

    def _use_copy(self, trial: Trial, worker: Worker, machine: Machine, info: ModelInfo) -> Job[None]:
        """Put the worker on the copy. It loads now, while the model can still stand in."""
        path, speed = trial.copy.path, trial.speed
        wide = replace(info.footprint, weights=path.stat().st_size)
        (placement,) = plan(replace(machine, gpus=()), wide, self._settings, usable_memory())
        self._assign(worker, placement, path)
        yield from expect(self._inbox, process.Place)
        self._on_copy, self.versions["weights"] = worker, "widened to BF16"
        yield Note(f"Using a BF16 copy, {speed:.1f} times as fast here: {path}. --no-widen turns this off.")

    def _give_up_copy(self, error: Exception) -> Note:
        """Start a worker on the model's own file, in place of one that may have died or hold the copy."""
        self._dismiss()
        self._assign(self._spawn(NO_GPU), self._first)
        self.versions.pop("weights", None)
        cause = error.cause if isinstance(error, LskError) else error
        return Note(f"No BF16 copy of the model is used, though it might be quicker. {cause}")

    def prompt(self, request: Request) -> str:
        return self._template.prompt(request).text

    def decoding(self, request: Request) -> object:
        readout = request.readout and astuple(request.readout)
        return "greedy", request.max_tokens, request.stop_loops, readout, self._context

    def count_tokens(self, texts: Sequence[str]) -> Job[list[int]]:
        yield from self._ready()
        next(iter(self._room)).send(process.Count(tuple(texts)))
        return (yield from expect(self._inbox, list))

    def generate(self, requests: Iterable[Request | Event]) -> Generator[Event, None, None]:
        """Answer the requests. If the worker fails on a BF16 copy, the model's own file answers the rest."""
        source, unanswered = iter(requests), dict[int, Request]()
        try:
            yield from self._generate(source, unanswered)
        except process.EngineStoppedError as error:
            if not (self._on_copy and self._on_copy.failed):  # it may be a translator's engine that stopped
                raise
            yield self._give_up_copy(error)
            yield from self._generate(chain(unanswered.values(), source), {})

    def _generate(self, requests: Iterator[Request | Event], unanswered: dict[int, Request]) -> Job[None]:
        waiting = chain(requests, [process.Last()])
        yield from self._ready()
        room = dict(self._room)
        try:
            while True:
                worker = max(room, key=room.__getitem__)
                if room[worker] and self._inbox.empty() and (item := next(waiting, None)):
                    if isinstance(item, Event):
                        yield item
                    elif isinstance(item, process.Last):
                        for each in room:
                            each.send(item)
                    else:
                        room[worker] -= 1
                        unanswered[item.id] = item
                        worker.send(process.Task(item, self._template.prompt(item)))
                    continue
                if room == self._room and self._inbox.empty():
                    return
                worker, message = yield from receive(self._inbox)
                if isinstance(message, Completion):
                    room[worker] += 1
                    unanswered.pop(message.id, None)
                if isinstance(message, Event):
                    yield message
        finally:
            self._dropping = {worker for worker in self._room if room[worker] != self._room[worker]}
            for worker in self._dropping:
                worker.send(process.Drop())

    def close(self) -> None:
        self._on_copy = None
        for worker in self._room:
            worker.close()

    def _ready(self) -> Job[None]:
        """Wait until the model is placed, and the workers have dropped what was stopped."""
        if self._starting:
            events = yield from in_thread(self._starting.result)
            self._starting = None
            yield from events
        while self._dropping:
            worker, message = yield from receive(self._inbox)
            if isinstance(message, process.Drop):
                self._dropping.discard(worker)

    def _spawn(self, environment: Mapping[str, str]) -> Worker:
        worker = Worker(self._inbox, environment)
        self._room[worker] = 0
        worker.send(self._opened)
        return worker

    def _assign(self, worker: Worker, placement: Placement, copy: Path | None = None) -> None:
        worker.send(process.Place(placement, self._context, copy))
        self._room[worker] = 2 * placement.max_slots  # a freed slot never waits for us

    def _dismiss(self) -> None:
        """End the workers, and forget whatever they still had to say."""
        self.close()
        self._inbox, self._room, self._dropping = queue.SimpleQueue(), {}, set()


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
            process.ollama_remedy(path)
            or f"Use an instruction-tuned GGUF, or save the model's template as {beside}.",
        )
    return info.template
