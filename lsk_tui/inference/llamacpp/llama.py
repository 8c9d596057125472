"""Every call into llama.cpp. Only the worker process imports this, since a wrong call aborts."""

import ctypes
import re
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import llama_cpp as lib
import numpy as np
from llama_cpp._ggml import libggml as ggml
from numpy.typing import NDArray

from lsk_tui.inference.llamacpp.placement import Gpu, Machine, Placement

BATCH = 512  # tokens in one call
_LOG_ERROR = 4
_NO_MEMORY = re.compile(r"(failed|unable) to allocate|out ?of ?(device)?memory|bad_alloc", re.IGNORECASE)
_ARRAY, _ARRAY_ITEMS = 9, {4: ctypes.c_uint32, 5: ctypes.c_int32, 7: ctypes.c_bool}  # of enum gguf_type
_DISCRETE_GPU, _INTEGRATED_GPU = 1, 2
_MARKUP = lib.LLAMA_TOKEN_ATTR_CONTROL | lib.LLAMA_TOKEN_ATTR_USER_DEFINED | lib.LLAMA_TOKEN_ATTR_UNKNOWN

Logits = NDArray[np.float32]
Entry = tuple[int, int, int, bool]  # a sequence, a position, its token, and whether its logits are wanted

_errors: deque[str] = deque(maxlen=8)


class LlamaError(Exception):
    """A call failed; the message is the first error that llama.cpp logged for it."""

    def __init__(self) -> None:
        super().__init__(_errors[0] if _errors else "llama.cpp gave no reason")
        self.lacks_memory = any(_NO_MEMORY.search(line) for line in _errors)
        _errors.clear()


@lib.llama_log_callback  # type: ignore[untyped-decorator]
def _log(level: int, text: bytes, _data: Any) -> None:
    if level == _LOG_ERROR:
        _errors.append(text.decode(errors="replace").strip())
        print(_errors[-1], file=sys.stderr, flush=True)


def start() -> Machine:
    lib.llama_log_set(_log, ctypes.c_void_p(0))
    lib.llama_backend_init()
    gpus = _gpus() if lib.llama_supports_gpu_offload() else ()
    _errors.clear()  # a CUDA build complains when it sees no GPU
    return Machine(lib.__version__, gpus, lib.llama_print_system_info().decode().rpartition("CPU : ")[2])


def may_repack() -> bool:
    """Whether weights may be rearranged for the processor: not where that means AMX.

    GCC 12 optimises llama.cpp's AMX set-up away, and any batch then dies of SIGILL (its pull request 26954).
    """
    return b"AMX_INT8 = 1" not in lib.llama_print_system_info()


def _gpus() -> tuple[Gpu, ...]:
    """The GPUs, in llama.cpp's order. The bindings lack ggml's device calls, so they are declared here."""
    ggml.ggml_backend_dev_count.restype = ctypes.c_size_t
    ggml.ggml_backend_dev_get.restype = ctypes.c_void_p
    ggml.ggml_backend_dev_description.restype = ggml.ggml_backend_dev_name.restype = ctypes.c_char_p
    found: dict[int, list[Gpu]] = {_DISCRETE_GPU: [], _INTEGRATED_GPU: []}
    for index in range(ggml.ggml_backend_dev_count()):
        device = ctypes.c_void_p(ggml.ggml_backend_dev_get(ctypes.c_size_t(index)))
        if (kind := ggml.ggml_backend_dev_type(device)) in found:
            free, total = ctypes.c_size_t(), ctypes.c_size_t()
            ggml.ggml_backend_dev_memory(device, ctypes.byref(free), ctypes.byref(total))
            name = ggml.ggml_backend_dev_description(device).decode()
            cuda = ggml.ggml_backend_dev_name(device).startswith(b"CUDA")
            found[kind].append(Gpu(name, free.value, total.value, cuda))
    return tuple(found[_DISCRETE_GPU] or found[_INTEGRATED_GPU])


class _HeaderOnly(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("ctx", ctypes.c_void_p))


def arrays(path: Path, keys: Sequence[str]) -> dict[str, list[int]]:
    """Those of a GGUF's keys that hold arrays of whole numbers, which llama.cpp's metadata calls skip."""
    ggml.gguf_init_from_file.restype = ggml.gguf_get_arr_data.restype = ctypes.c_void_p
    ggml.gguf_find_key.restype, ggml.gguf_get_arr_n.restype = ctypes.c_int64, ctypes.c_size_t
    header = ctypes.c_void_p(ggml.gguf_init_from_file(bytes(path), _HeaderOnly(True, None)))
    if not header:
        raise LlamaError
    found = {}
    for key in keys:
        at = ctypes.c_int64(ggml.gguf_find_key(header, key.encode()))
        is_array = at.value >= 0 and ggml.gguf_get_kv_type(header, at) == _ARRAY
        if is_array and (item := _ARRAY_ITEMS.get(ggml.gguf_get_arr_type(header, at))):
            values = (item * ggml.gguf_get_arr_n(header, at)).from_address(ggml.gguf_get_arr_data(header, at))
            found[key] = [int(value) for value in values]
    ggml.gguf_free(header)
    return found


def write_bf16(source: Path, target: Path, threads: int) -> None:
    params = lib.llama_model_quantize_default_params()
    params.ftype, params.nthread, params.allow_requantize = lib.LLAMA_FTYPE_MOSTLY_BF16, threads, True
    params.max_buf_size = 1 << 29
    if lib.llama_model_quantize(bytes(source), bytes(target), ctypes.pointer(params)):
        raise LlamaError


class Model:
    """A GGUF: its vocabulary and metadata alone, or with a placement its weights too."""

    def __init__(self, path: Path, placement: Placement | None = None) -> None:
        params = lib.llama_model_default_params()
        params.vocab_only = placement is None
        params.use_extra_bufts = may_repack()
        if placement and placement.copied:
            params.load_mode = lib.LLAMA_LOAD_MODE_NONE
        params.n_gpu_layers = placement.gpu_layers if placement else 0
        if params.n_gpu_layers == 0:
            self._no_devices = (ctypes.c_void_p * 1)()  # or long prompts would still go to a GPU
            params.devices = ctypes.cast(self._no_devices, ctypes.c_void_p)
        elif placement and placement.main_gpu is not None:
            params.split_mode, params.main_gpu = lib.LLAMA_SPLIT_MODE_NONE, placement.main_gpu
        handle = lib.llama_model_load_from_file(bytes(path), params)
        if not handle:
            raise LlamaError
        self.handle = handle
        self._vocab: Any = lib.llama_model_get_vocab(handle)
        self.size: int = lib.llama_vocab_n_tokens(self._vocab)
        self.bos: int = lib.llama_vocab_bos(self._vocab)
        self.eos: int = lib.llama_vocab_eos(self._vocab)
        self.adds_bos: bool = lib.llama_vocab_get_add_bos(self._vocab)
        self.parameters: int = lib.llama_model_n_params(handle)
        self.rewinds = not (lib.llama_model_is_recurrent(handle) or lib.llama_model_is_hybrid(handle))

    def metadata(self, key: str) -> str | None:
        length = lib.llama_model_meta_val_str(self.handle, key.encode(), b"", 0)
        if length < 0:
            return None
        buffer: Any = ctypes.create_string_buffer(length + 1)
        lib.llama_model_meta_val_str(self.handle, key.encode(), buffer, length + 1)
        return str(buffer.value.decode(errors="replace"))

    def tokenize(self, text: str) -> list[int]:
        """The text's tokens. Special tokens in it are parsed, and none is added."""
        data = text.encode(errors="replace")
        room = 3 * len(data) + 8  # a space may become the three bytes of "▁"
        tokens = (lib.llama_token * room)()
        return tokens[: lib.llama_tokenize(self._vocab, data, len(data), tokens, room, False, True)]

    def piece(self, token: int, *, special: bool = False) -> bytes:
        """A token's bytes, however many: the high-level API drops those longer than 32."""
        length = abs(lib.llama_token_to_piece(self._vocab, token, b"", 0, 0, special))
        buffer = ctypes.create_string_buffer(length)
        lib.llama_token_to_piece(self._vocab, token, buffer, length, 0, special)
        return buffer.raw

    def ends_reply(self, token: int) -> bool:
        return bool(lib.llama_vocab_is_eog(self._vocab, token))

    def special_tokens(self) -> list[int]:
        return [token for token in range(self.size) if lib.llama_vocab_get_attr(self._vocab, token) & _MARKUP]

    def close(self) -> None:
        lib.llama_model_free(self.handle)


class Context:
    """One cache of `cells` tokens for up to `sequences` sequences, which can share their beginnings."""

    def __init__(self, model: Model, cells: int, sequences: int, threads: int) -> None:
        params = lib.llama_context_default_params()
        params.n_ctx, params.n_seq_max = cells, sequences
        params.n_batch = params.n_ubatch = BATCH
        params.n_outputs_max = sequences
        params.n_threads = params.n_threads_batch = threads
        params.kv_unified = True
        params.swa_full = True  # so that a sliding window has room for whatever we admit
        params.no_perf = True
        handle = lib.llama_init_from_model(model.handle, params)
        if not handle:
            raise LlamaError
        self._handle = handle
        self._memory: Any = lib.llama_get_memory(handle)
        self._batch = lib.llama_batch_init(BATCH, 0, 1)
        self._vocabulary_size = model.size
        self._rewinds, self._window = model.rewinds, lib.llama_model_n_swa(model.handle)
        self.cells, self.sequences, self.batch = cells, sequences, BATCH

    def decode(self, entries: Sequence[Entry]) -> Logits:
        """A row of logits for each entry that wants one: at most as many as there are sequences.

        The rows are llama.cpp's own memory, valid until the next call.
        """
        rows = sum(entry[3] for entry in entries)
        assert 0 < len(entries) <= self.batch
        assert rows <= self.sequences
        batch = self._batch
        tokens, positions, counts, ids = batch.token, batch.pos, batch.n_seq_id, batch.seq_id
        wanted = batch.logits
        for index, entry in enumerate(entries):
            ids[index][0], positions[index], tokens[index], wanted[index] = entry
            counts[index] = 1
        batch.n_tokens = len(entries)
        if lib.llama_decode(self._handle, batch):
            raise LlamaError
        if not rows:
            return np.empty((0, self._vocabulary_size), np.float32)
        return np.ctypeslib.as_array(lib.llama_get_logits(self._handle), (rows, self._vocabulary_size))

    def forget(self, sequence: int) -> None:
        lib.llama_memory_seq_rm(self._memory, sequence, -1, -1)

    def rewind(self, sequence: int, keep: int) -> int:
        """Drop a sequence's later tokens, and return how many are left: `keep`, or none.

        A recurrent state cannot go back, and cells that a sliding window had passed may have been reused.
        """
        if self._rewinds and lib.llama_memory_seq_rm(self._memory, sequence, keep, -1):
            first = lib.llama_memory_seq_pos_min(self._memory, sequence)
            if 0 <= first <= max(0, keep - self._window):
                return keep
        self.forget(sequence)
        return 0

    def share(self, source: int, empty: int) -> None:
        """Let an empty sequence begin with all of another's tokens. Nothing is copied."""
        lib.llama_memory_seq_cp(self._memory, source, empty, -1, -1)

    def close(self) -> None:
        lib.llama_batch_free(self._batch)
        lib.llama_free(self._handle)
