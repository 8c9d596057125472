import pytest

from lsk_tui.errors import LskError
from lsk_tui.inference.llamacpp import placement
from lsk_tui.inference.llamacpp.placement import (
    Footprint,
    Gpu,
    Machine,
    footprint,
    plan,
    usable_cores,
    usable_memory,
)
from lsk_tui.settings import EngineSettings

GB = 10**9
A40 = Gpu("NVIDIA A40", 47 * GB, 48 * GB)
QWEN_14B = Footprint(weights=16 * GB, layers=40, cache_per_token=163_840)
LLAMA_70B = Footprint(weights=75 * GB, layers=80, cache_per_token=327_680)


def placed(devices, model, **settings):
    return plan(Machine("0.3.38", devices), model, EngineSettings(threads=8, **settings), 200 * GB)


def test_weights_stay_mapped_when_a_copy_would_crowd_the_memory():
    assert [placed((), model)[0].copied for model in (QWEN_14B, LLAMA_70B)] == [True, False]


def test_on_the_cpu_a_model_with_a_small_cache_gets_more_slots():
    small = Footprint(weights=GB, layers=26, cache_per_token=20_000)
    assert [placed((), model)[0].max_slots for model in (small, QWEN_14B)] == [48, 16]
    assert placed((), small, slots=4)[0].max_slots == 4


def test_one_gpu_takes_every_layer_and_as_many_slots_as_fit():
    (only,) = placed((A40,), QWEN_14B)
    assert (only.gpus, only.gpu_layers) == ((0,), 41)
    assert only.cells(QWEN_14B, 1024) == 64 * 1024
    assert only.cells(QWEN_14B, 8192) // 8192 == 21  # 29.5 GB / (8192 x 163,840 bytes)


def test_two_gpus_hold_a_replica_each_unless_a_split_is_asked_for():
    assert [(it.gpus, it.threads) for it in placed((A40, A40), QWEN_14B)] == [((0,), 4), ((1,), 4)]
    assert [it.gpus for it in placed((A40, A40), QWEN_14B, gpus="split")] == [(0, 1)]


def test_a_gpu_that_is_in_use_gets_no_replica():
    assert [it.gpus for it in placed((Gpu("A40", 5 * GB, 48 * GB), A40), QWEN_14B)] == [(1,)]


def test_a_model_too_large_for_one_gpu_is_split_or_partly_offloaded():
    assert [(it.gpus, it.gpu_layers) for it in placed((A40, A40), LLAMA_70B)] == [((0, 1), 81)]
    (partly,) = placed((A40,), LLAMA_70B)
    assert 40 < partly.gpu_layers < 81 * 45.5 / 75


def test_a_busy_gpu_is_an_error_when_asked_for_and_a_warning_otherwise():
    busy = (Gpu("A40", GB, 48 * GB),)
    with pytest.raises(LskError, match=r"A40 has 1\.0 GB of 48\.0 GB free"):
        placed(busy, QWEN_14B, device="gpu")
    (host,) = placed(busy, QWEN_14B)
    assert (
        Machine("", busy).shortfall(QWEN_14B, EngineSettings(), host).startswith("No layer fits on the GPU")
    )


def test_partial_offload_is_announced():
    machine, settings = Machine("", (A40,)), EngineSettings()
    assert " of 81 layers fit" in machine.shortfall(LLAMA_70B, settings, *placed((A40,), LLAMA_70B))
    assert not machine.shortfall(QWEN_14B, settings, *placed((A40,), QWEN_14B))


def test_slots_that_the_user_gives_override_the_estimate():
    assert placed((A40,), QWEN_14B, slots=100)[0].cells(QWEN_14B, 8192) == 100 * 8192


def test_backing_off_halves_a_cache_that_memory_had_limited():
    (only,) = placed((A40,), QWEN_14B)
    assert only.halved(QWEN_14B, 8192).cells(QWEN_14B, 8192) == only.cells(QWEN_14B, 8192) // 2


@pytest.mark.parametrize(("given", "seen"), [(None, ["0", "1"]), ("GPU-a1, 3", ["GPU-a1", "3"])])
def test_each_replica_sees_only_its_own_gpu(monkeypatch, given, seen):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if given:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", given)
    machine, replicas = Machine("", (A40, A40)), placed((A40, A40), QWEN_14B)
    assert [machine.visible_devices(it)["CUDA_VISIBLE_DEVICES"] for it in replicas] == seen
    assert [it.main_gpu for it in replicas] == [0, 0]
    assert not machine.visible_devices(*placed((A40, A40), QWEN_14B, gpus="split"))


def test_a_hybrid_model_has_a_cache_in_its_attention_layers_and_states_in_the_rest():
    header = {"block_count": 32, "full_attention_interval": 4, "attention.head_count": 16}
    header |= {"attention.head_count_kv": 4, "attention.key_length": 256, "attention.value_length": 256}
    header |= {"ssm.inner_size": 4096, "ssm.state_size": 128, "ssm.conv_kernel": 4, "ssm.group_count": 16}
    model = footprint(10 * GB, lambda key: [header[key]] if key in header else [])
    assert (model.cache_per_token, model.state_per_sequence) == (32_768, 24 * 4 * (4096 * 128 + 3 * 8192))
    (small,) = placed((Gpu("A4000", 16 * GB, 16 * GB),), model)
    assert small.slots(model) * 3 // 2 * model.state_per_sequence <= small.cache_bytes // 2


def test_memory_is_limited_by_the_control_group(tmp_path):
    (tmp_path / "cgroup").write_text("0::/")
    (tmp_path / "memory.max").write_text("123456\n")
    assert usable_memory(tmp_path, tmp_path / "cgroup") == 123456


@pytest.mark.parametrize("settings", [{"device": "cpu"}, {"gpu_layers": 0}])
def test_the_cpu_can_be_chosen(settings):
    assert [(it.gpus, it.gpu_layers, it.max_slots) for it in placed((A40,), QWEN_14B, **settings)] == [
        ((), 0, 16)
    ]


@pytest.mark.parametrize("settings", [{"device": "gpu"}, {"gpu_layers": 10}])
def test_asking_for_a_gpu_without_one_gives_the_install_command(settings):
    with pytest.raises(
        LskError, match=r'CMAKE_ARGS="-DGGML_CUDA=on -DGGML_NATIVE=OFF .*" pip install .*==0\.3\.38'
    ):
        placed((), QWEN_14B, **settings)


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/job/step", {"job/cpu.max": "350000 100000", "job/step/cpu.max": "max 100000"}, 3),
        (
            "3:cpu,cpuacct:/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "50000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 12),
    ],
)
def test_threads_follow_the_affinity_and_the_quota(tmp_path, monkeypatch, membership, files, cores):
    monkeypatch.setattr("psutil.cpu_count", lambda logical: 32)
    monkeypatch.setattr(placement.os, "sched_getaffinity", lambda pid: range(12), raising=False)
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path, tmp_path / "membership") == cores
