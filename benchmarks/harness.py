"""lm-evaluation-harness as a peer: a task of its own for each workload, on the prompts that `lsk` used."""

import json
import os
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from lsk_tui.inference.replying import SHORT_ANSWER_LINE
from lsk_tui.inference.scoring import text_shares
from lsk_tui.records import LETTERS


@dataclass(frozen=True)
class Asked:
    """A prompt and the tokens that `lsk` wrote. `letters` are the question's own for the `options`."""

    prompt: str
    tokens: int
    options: list[str]
    letters: str

    @classmethod
    def of(cls, prompt: str, tokens: int, choices: list[str], layout: str | None) -> Self:
        """The options are the choices' texts where the prompt does not list them, and else their letters."""
        own = LETTERS[: len(choices)]
        options = [it[:1].upper() + it[1:] for it in choices] if layout == "" else list(own)
        return cls(prompt, tokens, options, layout or own)


def served(url: str, name: str, weights: Path) -> list[str]:
    """Its options for a running vLLM, with batches and concurrent requests as its API guide advises."""
    arguments = (
        f"model={name},base_url={url}/v1/completions,tokenizer={weights},num_concurrent=16,timeout=3600"
    )
    return ["--model", "local-completions", "--model_args", arguments, "--batch_size", "16"]


def transformers(weights: Path) -> list[str]:
    arguments = f"pretrained={weights},dtype=bfloat16"
    return ["--model", "hf", "--model_args", arguments, "--device", "cpu", "--batch_size", "32"]


def run(
    program: Path, backend: list[str], workload: str, work: list[Asked], max_tokens: int
) -> list[str | None] | None:
    """Its choice for each question, by `lsk`'s rule for lengths. Written replies are not read."""
    scores = workload in ("letter", "text")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "work.jsonl").write_text("\n".join(json.dumps(asdict(it)) for it in work))
        (folder / "work.yaml").write_text(json.dumps(_task(folder, workload, max_tokens)))  # JSON is YAML
        command = [str(program), *backend, "--tasks", "work", "--include_path", name]
        command += ["--log_samples", "--output_path", name]
        offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_DATASETS_CACHE": name}
        done = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr[-3000:])
        (log,) = folder.rglob("samples_*.jsonl")
        samples = sorted(map(json.loads, log.read_text().split("\n")[:-1]), key=lambda it: it["doc_id"])
    return [_choice(*pair) for pair in zip(work, samples, strict=True)] if scores else None


def _task(folder: Path, workload: str, max_tokens: int) -> dict[str, object]:
    task: dict[str, object] = {
        "task": "work",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(folder / "work.jsonl")}},
        "test_split": "test",
        "doc_to_text": "prompt",
    }
    if workload in ("letter", "text"):
        return task | {"output_type": "multiple_choice", "doc_to_choice": "options", "doc_to_target": 0}
    until, budget = (["\n"], SHORT_ANSWER_LINE) if workload == "short" else ([], max_tokens)
    writing = {"until": until, "max_gen_toks": budget, "do_sample": False, "temperature": 0}
    return task | {"output_type": "generate_until", "generation_kwargs": writing, "doc_to_target": "letters"}


def _choice(asked: Asked, sample: dict[str, Any]) -> str | None:
    shares = text_shares(asked.options, [(float(score), 0) for score, _ in sample["filtered_resps"]])
    return asked.letters[LETTERS.index(max(shares, key=shares.__getitem__))]
