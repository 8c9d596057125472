"""The least that a client of vLLM or llama-server can do. `benchmarks.peers` pipes in its work."""

import asyncio
import json
import sys
from collections.abc import Iterator
from typing import Any

import aiohttp

AT_ONCE = 256


def bodies(kind: str, workload: str, asked: dict[str, Any]) -> Iterator[dict[str, object]]:
    """One request for an answer, or by text one for each choice."""
    direct, tokens = workload in ("letter", "text"), max(1, asked["tokens"])
    greedy = {"prompt": asked["prompt"], "temperature": 0, "ignore_eos": True}
    if kind == "llama-server":
        sampling = {"samplers": ["top_k"], "top_k": 1}
        yield greedy | sampling | {"n_predict": 1 if direct else tokens, "n_probs": 20 * direct}
    elif workload == "text":
        for option in asked["options"]:
            yield greedy | {
                "prompt": f"{asked['prompt']} {option}",
                "max_tokens": 0,
                "echo": True,
                "logprobs": 0,
            }
    else:
        yield greedy | ({"max_tokens": 1, "logprobs": 20} if direct else {"max_tokens": tokens})


async def main(kind: str, url: str, workload: str) -> None:
    path = "/completion" if kind == "llama-server" else "/v1/completions"
    connector, patient = aiohttp.TCPConnector(limit=AT_ONCE, force_close=True), aiohttp.ClientTimeout()
    async with aiohttp.ClientSession(connector=connector, timeout=patient, raise_for_status=True) as session:

        async def send(body: dict[str, object]) -> None:
            async with session.post(url + path, json=body) as response:
                await response.json()

        await asyncio.gather(
            *(send(it) for asked in json.load(sys.stdin) for it in bodies(kind, workload, asked))
        )


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
