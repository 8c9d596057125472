"""The worker's model: loaded when first needed, in a context that fits the prompts and the memory."""

from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from lsk_tui.errors import LskError
from lsk_tui.events import Event, Note
from lsk_tui.inference.llamacpp import llama
from lsk_tui.inference.llamacpp.batcher import Batcher, Steps, sequences_for
from lsk_tui.inference.llamacpp.placement import BUSY_REMEDY, CONVERSATION_CELLS, Placement, footprint
from lsk_tui.inference.llamacpp.process import ModelInfo, Open, Place, Task, ollama_remedy
from lsk_tui.inference.llamacpp.sequence import LocalSequence, Vocabulary, answer_room
from lsk_tui.inference.replying import fitted_budget, reply
from lsk_tui.inference.requests import Completion
from lsk_tui.inference.scoring import Tokens, common_length
from lsk_tui.inference.templates import Prompt

# Keys of a header that may hold a value for each layer.
PER_LAYER = ("attention.head_count", "attention.head_count_kv", "attention.sliding_window_pattern")
MAPPED = Placement((), 0, 1, 0, 1)  # weights on the CPU, read from their file as they are needed


class _Waiting(NamedTuple):
    steps: Steps
    prefix: Tokens
    length: int


class Runner:
    def __init__(self, opened: Open, emit: Callable[[Event], None], *, cpu_only: bool = False) -> None:
        self._path, self._emit, self._conversing = opened.path, emit, opened.conversing
        whole = cpu_only and opened.conversing  # nothing to plan, so the vocabulary need not be read twice
        try:
            self._header = llama.Model(opened.path, MAPPED if whole else None)
            self.info = _describe(self._header, opened)
        except llama.LlamaError as error:
            raise LskError(
                f"{opened.path} is not a whole GGUF that llama.cpp can read ({error}).",
                ollama_remedy(opened.path)
                or "If its download or copy was cut short, delete it and fetch it again.",
            ) from error
        self._vocabulary = Vocabulary(self._header)
        self._encoded = lru_cache(maxsize=256)(lambda text: self._vocabulary.encode(Prompt(text)))
        self._waiting: deque[_Waiting] = deque()
        self._model = self._header if whole else None
        self._batcher: Batcher | None = None

    def place(self, place: Place) -> None:
        self._placement, self._limit, self._copy = place.placement, place.context, place.copy
        if place.copy:
            self._model = llama.Model(place.copy, place.placement)
        if self._conversing:
            self._allocate(min(CONVERSATION_CELLS, place.context))

    def count(self, texts: Iterable[str]) -> list[int]:
        return [len(self._header.tokenize(text)) for text in texts]

    @property
    def busy(self) -> bool:
        return bool(self._waiting or (self._batcher and self._batcher.under_way))

    @property
    def has_free_slots(self) -> bool:
        under_way = self._batcher.under_way if self._batcher else 0
        return under_way + len(self._waiting) < self._placement.max_slots

    def add(self, task: Task) -> None:
        request, prompt = task.request, task.prompt
        tokens = self._vocabulary.encode(prompt.without(request.direct_cue))
        closing = self._vocabulary.continuation("", prompt.closing)
        longest, together = (room + len(closing) for room in answer_room(request, self._vocabulary))
        budget = fitted_budget(request, self._limit - len(tokens) - longest, self._limit)
        if budget is None:
            self._emit(Completion(request.id, "", "too-long", prompt_tokens=len(tokens)))
            return
        sequence = LocalSequence(request, tokens, self._vocabulary)
        steps = reply(sequence, request, budget, prompt.closing, self._emit)
        prefix = () if self._conversing else self._prefix(task, tokens)
        self._waiting.append(_Waiting(steps, prefix, len(tokens) + budget + together))

    def drop(self) -> None:
        while self._waiting:
            self._waiting.pop().steps.close()
        if self._batcher:
            self._batcher.clear()

    def step(self) -> None:
        """Admit what fits and make one call. A task that calls for a larger cache waits for all to end."""
        batcher = self._batcher
        if batcher is None or (not batcher.under_way and self._outgrows(batcher, self._waiting[0])):
            first = islice(self._waiting, self._placement.max_slots)
            batcher = self._allocate(max(waiting.length for waiting in first))
        while self._waiting and not self._outgrows(batcher, task := self._waiting[0]):
            if not batcher.admit(task.steps, task.prefix, task.length):
                break
            self._waiting.popleft()
        for completion in batcher.step():
            self._emit(completion)

    def _prefix(self, task: Task, tokens: list[int]) -> Tokens:
        start = task.prompt.contents[0][0]
        head = self._encoded(task.prompt.text[: start + len(task.request.shared.strip())])
        return tuple(head[: common_length(head, tokens[:-1])])

    def _rounded(self, length: int) -> int:
        """The length up to the next power of two, so that a cache seldom has to be made again."""
        return max(length, min(1 << (length - 1).bit_length(), self._limit))

    def _outgrows(self, batcher: Batcher, task: _Waiting) -> bool:
        return self._placement.cells(self.info.footprint, self._rounded(task.length)) > batcher.context.cells

    def _allocate(self, length: int) -> Batcher:
        """Make a context. Where memory is short, try fewer slots and then fewer layers on the GPU."""
        if self._batcher:
            self._batcher.context.close()
            self._batcher = None
        size, length = self.info.footprint, self._rounded(length)
        while True:
            placement = self._placement
            slots, cells = placement.slots(size), placement.cells(size, length)
            try:
                model = self._model = self._model or llama.Model(self._path, placement)
                sequences = sequences_for(slots, rewinds=model.rewinds)
                context = llama.Context(model, cells, sequences, placement.threads)
                self._batcher = Batcher(context, slots, remembers=self._conversing)
                return self._batcher
            except llama.LlamaError as error:
                if self._copy:  # the engine starts again, on the model's own file
                    raise
                if not error.lacks_memory:
                    raise LskError(
                        f"llama.cpp cannot load {self._path} ({error}).",
                        ollama_remedy(self._path)
                        or "The file may be damaged, or made for another llama.cpp: fetch it again.",
                    ) from error
                if self._model and slots > 1:
                    warning = f"Not enough memory for {slots} slots; trying {slots // 2}."
                    self._emit(Note(warning, warning=True))
                    self._placement = placement.halved(size, length)
                else:
                    self._placement = self._fewer_layers(error)

    def _fewer_layers(self, error: llama.LlamaError) -> Placement:
        fewer = self._placement.with_fewer_layers()
        if not self._placement.gpu_layers:
            remedy = "Close other programs or use a smaller model."
            raise LskError(f"Not enough memory for {self._path} ({error}).", remedy) from error
        if fewer.needs_gpu and not fewer.gpu_layers:
            raise LskError(f"A GPU was asked for, but no layer fits on it ({error}).", BUSY_REMEDY) from error
        if self._model:
            self._model.close()
            self._model = None
        self._emit(Note(f"The model did not fit on the GPU; trying {fewer.gpu_layers} layers.", warning=True))
        return fewer


def _describe(model: llama.Model, opened: Open) -> ModelInfo:
    architecture = model.metadata("general.architecture")
    per_layer = llama.arrays(opened.path, [f"{architecture}.{key}" for key in PER_LAYER])

    def numbers(key: str) -> list[int]:
        value = model.metadata(f"{architecture}.{key}") or ""
        return [int(value)] if value.isdigit() else per_layer.get(f"{architecture}.{key}", [])

    def text(token: int) -> str:
        return model.piece(token, special=True).decode(errors="replace") if token >= 0 else ""

    return ModelInfo(
        template=model.metadata("tokenizer.chat_template"),
        bos=text(model.bos),
        eos=text(model.eos),
        adds_bos=model.adds_bos,
        trained_context=max(numbers("context_length"), default=2048),
        footprint=footprint(opened.weights, numbers),
        parameters=model.parameters,
    )
