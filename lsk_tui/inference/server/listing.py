"""Which model a server has, by all that it reports of it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lsk_tui.errors import LskError
from lsk_tui.inference.server.connection import Connection
from lsk_tui.inference.server.faults import FailedError, RefusedError, ServerError
from lsk_tui.records import digest

_LIMITS = ("n_ctx", "max_model_len", "context_length")
# These differ between two starts of one model, or between two requests.
_PASSING = ("object", "created", "created_at", "permission", "status", "state", "pricing", *_LIMITS)


@dataclass(frozen=True)
class Listing:
    """A served model: the `facts` that identify it, and its `limit` of tokens, if that is given."""

    facts: Mapping[str, Any]
    limit: int | None = field(default=None, compare=False)

    @property
    def is_llama_server(self) -> bool:
        return "model_path" in self.facts

    @property
    def kind(self) -> str:
        """The server's program, by the name that it gives as its models' owner."""
        return "llamacpp" if self.is_llama_server else str(self.facts.get("owned_by"))

    @property
    def is_ollama(self) -> bool:
        return "ollama_digest" in self.facts

    def differences(self, other: "Listing") -> str:
        rows = ((name, self.facts.get(name), other.facts.get(name)) for name in {**self.facts, **other.facts})
        return "; ".join(f"{name} {ours} and {theirs}" for name, ours, theirs in rows if ours != theirs)


async def listing(connection: Connection, name: str, known: Listing | None = None) -> Listing:
    """Ask a server about a model. It must list the name, since llama-server would answer to any.

    With an earlier listing, the server is asked only what it answered then.
    """
    listed = await connection.get(f"{connection.url}/models")
    if not (isinstance(listed, dict) and "data" in listed):
        if known:
            raise FailedError(f"{connection.url}: this is no list of models")
        raise LskError(f"{connection.url} is not an OpenAI-compatible server.", "Check its address.")
    entry = _entry(connection.url, listed["data"], name)
    entry = {**entry, **meta, "meta": None} if isinstance(meta := entry.get("meta"), dict) else entry
    facts = {key: value for key, value in entry.items() if key not in _PASSING and value}
    owner, limits = facts.get("owned_by"), [entry.get(key) for key in _LIMITS]
    if owner == "sglang":  # it also serves Ollama's pages, with a made-up digest
        info = await _extra(connection, "model_info", sure=True)
        facts |= {"weights": info.get("model_path"), "weight_version": info.get("weight_version")}
    if connection.endpoint.is_openai or owner in ("sglang", "vllm"):
        return Listing(facts, _first_limit(limits))
    if known is None or known.is_llama_server:
        props = await _extra(connection, "props", sure=known is not None or owner == "llamacpp")
        if path := props.get("model_path"):
            facts |= {"model_path": path, "chat_template": digest(props.get("chat_template"))[:12]}
            settings = props.get("default_generation_settings")
            limits.append(settings.get("n_ctx") if isinstance(settings, dict) else None)
    if known.is_ollama if known else "model_path" not in facts:
        tags = await _extra(connection, "api/tags", sure=known is not None or owner == "library")
        for tag in _records(tags.get("models")):
            if tag.get("name") == entry["id"] and tag.get("digest"):
                facts["ollama_digest"] = tag["digest"]
    return Listing(facts, _first_limit(limits))


def _first_limit(limits: list[object]) -> int | None:
    return next((it for it in limits if isinstance(it, int) and it > 0), None)


def _entry(url: str, listed: object, name: str) -> dict[str, Any]:
    served = {it["id"]: it for it in _records(listed) if isinstance(it.get("id"), str)}
    matching = [name] if name in served else [it for it in served if name in _short_names(it)]
    if len(matching) != 1:
        raise LskError(
            f"{url} serves several models called {name}." if matching else f"{url} does not serve {name}.",
            f"Give --model one of its names: {', '.join(matching or served) or 'it lists none'}.",
        )
    return served[matching[0]]


async def _extra(connection: Connection, path: str, *, sure: bool) -> dict[str, Any]:
    """What only one kind of server offers. Where it surely is offered, a passing fault is not its absence."""
    absent = (RefusedError,) if sure else (ServerError,)
    with suppress(*absent):
        if isinstance(found := await connection.get(f"{connection.root}/{path}"), dict):
            return found
    return {}


def _records(found: object) -> list[dict[str, Any]]:
    return [it for it in found if isinstance(it, dict)] if isinstance(found, list) else []


def _short_names(served: str) -> tuple[str, ...]:
    """Other names for a served model: its file's name on llama-server, or without Ollama's tag."""
    if served.endswith(".gguf"):
        file = served.replace("\\", "/").rpartition("/")[2]
        return file, file.removesuffix(".gguf")
    return (served.removesuffix(":latest"),)
