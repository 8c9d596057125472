"""Where a model goes: the memory that it takes, and the GPUs, layers, slots and threads that fit."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from lsk_tui.errors import LskError
from lsk_tui.text import byte_size

if TYPE_CHECKING:  # the worker imports this module, and starts sooner without pydantic and psutil
    from lsk_tui.settings import EngineSettings

CPU_SLOTS, MOST_CPU_SLOTS, GPU_SLOTS = 16, 48, 64
CHEAP_CACHE = 2_500_000_000  # more slots are a little quicker, which is worth this much memory
GPU_RESERVE = 1_500_000_000  # the driver's context and llama.cpp's compute buffers, on each GPU
USUAL_LENGTH = 2048  # tokens of one slot when planning; slots are fitted again to the real prompts
WORTHWHILE_SLOTS = 8  # a replica with room for fewer is better split
CONVERSATION_SLOTS, CONVERSATION_CELLS = 4, 4096  # a few languages at once, in a cache that is quickly made
UNLIMITED = 1 << 60
CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
BUSY_REMEDY = "See what holds its memory with `nvidia-smi`, or leave out --gpu to allow the CPU."

# 86 is the A40's architecture. Without these flags the build suits only the machine that compiles it.
CUDA_INSTALL = (
    'CMAKE_ARGS="-DGGML_CUDA=on -DGGML_NATIVE=OFF -DCMAKE_CUDA_ARCHITECTURES=86" '
    "pip install --force-reinstall --no-deps --no-cache-dir llama-cpp-python=={}"
)


@dataclass(frozen=True)
class Footprint:
    """A model's layers, and its bytes of weights, of cache for a token and of state for a sequence."""

    weights: int
    layers: int
    cache_per_token: int
    state_per_sequence: int = 0


def footprint(weights: int, numbers: Callable[[str], list[int]]) -> Footprint:
    """A model's footprint. `numbers` gives a header key's values: none, one, or one for each layer."""

    def number(key: str, default: int = 0, layer: int = 0) -> int:
        values = numbers(key) or [default]
        return values[min(layer, len(values) - 1)]

    layers, interval = number("block_count", 1), number("full_attention_interval", 1) or 1
    windowed = numbers("attention.sliding_window_pattern")
    values = recurrent = 0
    for layer in range(layers - number("attention.shared_kv_layers")):
        heads = number("attention.head_count", 0, layer)
        cache_heads = number("attention.head_count_kv", heads, layer) * ((layer + 1) % interval == 0)
        recurrent += not cache_heads
        suffix = "_swa" if len(windowed) == layers and windowed[layer] else ""
        usual = number("embedding_length") // max(1, heads)
        for part in ("attention.key_length", "attention.value_length"):
            values += cache_heads * number(part + suffix, number(part, usual))
    inner, state = number("ssm.inner_size"), number("ssm.state_size")
    convolution = max(0, number("ssm.conv_kernel") - 1) * (inner + 2 * number("ssm.group_count") * state)
    # Keys and values take 16 bits each, and states 32.
    return Footprint(weights, layers, 2 * values, 4 * recurrent * (inner * state + convolution))


@dataclass(frozen=True)
class Gpu:
    name: str
    free: int
    total: int
    cuda: bool = True


@dataclass(frozen=True)
class Placement:
    """One copy of the model. `cache_bytes` is the memory left for its slots.

    `copied` weights are read into memory, where they get huge pages, instead of being mapped from their file.
    `main_gpu` is the one GPU to use, among those that the worker sees. One that `needs_gpu` fails
    rather than go to the CPU.
    """

    gpus: tuple[int, ...]
    gpu_layers: int
    max_slots: int
    cache_bytes: int
    threads: int
    copied: bool = False
    main_gpu: int | None = None
    needs_gpu: bool = False

    def slots(self, footprint: Footprint) -> int:
        """How many replies can be written at once. Recurrent states may take about half of the memory."""
        return max(1, min(self.max_slots, self.cache_bytes // max(1, 3 * footprint.state_per_sequence)))

    def cells(self, footprint: Footprint, length: int) -> int:
        """The cache's size in tokens, for replies of up to this length: always enough for one."""
        slots = self.slots(footprint)
        room = self.cache_bytes - footprint.state_per_sequence * slots * 3 // 2
        return max(length, min(slots * length, room // max(1, footprint.cache_per_token)))

    def halved(self, footprint: Footprint, length: int) -> "Placement":
        """Half of the slots, in half of the memory that they took."""
        slots, cells = self.slots(footprint), self.cells(footprint, length)
        taken = cells * footprint.cache_per_token + 3 * slots * footprint.state_per_sequence
        return replace(self, max_slots=slots // 2, cache_bytes=min(self.cache_bytes, taken) // 2)

    def for_conversation(self, footprint: Footprint) -> "Placement":
        """A small cache, which still grows for a longer conversation."""
        states = 3 * self.max_slots * footprint.state_per_sequence
        wanted = CONVERSATION_CELLS * footprint.cache_per_token + states
        return replace(self, cache_bytes=min(self.cache_bytes, wanted), copied=False)

    def with_fewer_layers(self) -> "Placement":
        layers = self.gpu_layers * 3 // 4
        return replace(self, gpu_layers=layers, gpus=self.gpus if layers else ())


@dataclass(frozen=True)
class Machine:
    """What this build of llama.cpp can use. `processor` lists its instruction sets, in llama.cpp's words."""

    version: str
    gpus: tuple[Gpu, ...]
    processor: str = ""

    @property
    def shortage(self) -> str:
        each = (f"{gpu.name} has {byte_size(gpu.free)} of {byte_size(gpu.total)} free" for gpu in self.gpus)
        return ", and ".join(each)

    def shortfall(self, model: Footprint, settings: "EngineSettings", placement: Placement) -> str:
        """A warning, if less of the model is on a GPU than the user would expect."""
        offloaded, layers = placement.gpu_layers, model.layers + 1
        if not self.gpus or avoids_gpu(settings) or settings.gpu_layers or offloaded >= layers:
            return ""
        part = f"Only {offloaded} of {layers} layers fit" if placement.gpus else "No layer fits"
        return f"{part} on the GPU: {self.shortage}. The CPU does the rest, many times more slowly."

    def visible_devices(self, placement: Placement) -> dict[str, str]:
        """The environment in which a worker sees only its own GPUs, since it opens a context on each."""
        if not all(gpu.cuda for gpu in self.gpus) or len(placement.gpus) == len(self.gpus):
            return {}
        given = os.environ.get("CUDA_VISIBLE_DEVICES")
        names = given.split(",") if given else list(map(str, range(len(self.gpus))))
        return {"CUDA_VISIBLE_DEVICES": ",".join(names[index].strip() for index in placement.gpus)}


def plan(machine: Machine, model: Footprint, settings: "EngineSettings", free_ram: int) -> list[Placement]:
    """One placement for each worker process."""
    threads = settings.threads or usable_cores()
    insists = settings.device == "gpu" or bool(settings.gpu_layers)
    if not machine.gpus and insists:
        raise no_gpu(machine)
    spare = (free_ram - model.weights) // 2
    cheap = min(MOST_CPU_SLOTS, CHEAP_CACHE // max(1, USUAL_LENGTH * model.cache_per_token))
    # Too large a cache is killed on the CPU, and merely refused on a GPU: only there may --slots ask for any.
    cache = spare * 3 // 2 if settings.slots else spare
    host = Placement((), 0, settings.slots or max(CPU_SLOTS, cheap), cache, threads, model.weights < spare)
    if not machine.gpus or avoids_gpu(settings):
        return [host]

    every_layer = model.layers + 1  # llama.cpp counts the output layer as one more
    layers = min(settings.gpu_layers or every_layer, every_layer)
    room = [max(0, gpu.free - GPU_RESERVE) for gpu in machine.gpus]
    slots = settings.slots or GPU_SLOTS
    least_cache = min(slots, WORTHWHILE_SLOTS) * USUAL_LENGTH * model.cache_per_token

    def on(gpus: Sequence[int], layers: int, slots: int, cache: int, threads: int) -> Placement:
        main = None if len(gpus) > 1 else 0 if machine.gpus[gpus[0]].cuda else gpus[0]
        cache = UNLIMITED if settings.slots else cache
        return Placement(tuple(gpus), layers, slots, cache, threads, main_gpu=main, needs_gpu=insists)

    fitting = [index for index, free in enumerate(room) if free >= model.weights + least_cache]
    if settings.gpus == "replicas" and fitting:
        share = max(1, threads // len(fitting))
        return [on([index], layers, slots, room[index] - model.weights, share) for index in fitting]
    usable = [index for index, free in enumerate(room) if free] or range(len(room))
    if sum(room) >= model.weights + USUAL_LENGTH * model.cache_per_token:
        return [on(usable, layers, slots, sum(room) - model.weights, threads)]
    layers = layers if settings.gpu_layers else every_layer * sum(room) // (model.weights + least_cache)
    if layers:
        return [on(usable, layers, settings.slots or CPU_SLOTS, least_cache, threads)]
    if insists:
        raise LskError(f"A GPU was asked for, but {machine.shortage}.", BUSY_REMEDY)
    return [host]


def avoids_gpu(settings: "EngineSettings") -> bool:
    return settings.device == "cpu" or settings.gpu_layers == 0


def no_gpu(machine: Machine) -> LskError:
    return LskError(
        "A GPU was asked for, but llama.cpp finds none: the build is CPU-only, or no device is visible.",
        f"Check `nvidia-smi`, and build it with CUDA (86 is the A40): {CUDA_INSTALL.format(machine.version)}",
    )


def usable_cores(cgroups: Path = CGROUPS, membership: Path = MEMBERSHIP) -> int:
    """Physical cores within our affinity and CPU quota: one thread too many stalls all the others."""
    import psutil

    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    found = _limits(cgroups, membership, ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return max(1, math.floor(min([cores, *(quota / period for quota, period in found)])))


def usable_memory(cgroups: Path = CGROUPS, membership: Path = MEMBERSHIP) -> int:
    """Free memory, within the limit of a container or a cluster's job."""
    import psutil

    found = _limits(cgroups, membership, ["memory.max"], ["memory.limit_in_bytes"])
    return min([psutil.virtual_memory().available, *(limit for (limit,) in found)])


def _limits(cgroups: Path, membership: Path, *versions: list[str]) -> Iterator[list[int]]:
    """The numbers in these files of our control group and each one above it, where a limit is set."""
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        inner = Path(group.lstrip("/"))
        for folder in (cgroups / controllers / level for level in (inner, *inner.parents)):
            for names in (names for names in versions if (folder / names[0]).exists()):
                words = " ".join((folder / name).read_text() for name in names).split()
                if words[0].isdigit():
                    yield list(map(int, words))
