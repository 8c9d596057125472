"""Translating through OpenAI's API, or a server that speaks it."""

import asyncio
import os
from collections.abc import Collection, Generator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from pydantic import ValidationError

from lsk_tui.errors import LskError
from lsk_tui.events import TICK_SECONDS, Event
from lsk_tui.inference.requests import Message
from lsk_tui.inference.server import faults
from lsk_tui.inference.server.endpoint import OPENAI_URL, Endpoint
from lsk_tui.inference.server.wire import Chunk, Words, openai_body
from lsk_tui.languages.registry import name_of
from lsk_tui.records import digest
from lsk_tui.settings import Settings
from lsk_tui.translation import checks, translator
from lsk_tui.translation.translator import Draft, Drafted, Translator, Unit

if TYPE_CHECKING:  # aiohttp is loaded only when something is sent
    from lsk_tui.inference.server.connection import Connection

DEFAULT_MODEL = "gpt-4o-mini"
KEY_VARIABLE = "LSK_TRANSLATOR_KEY"
# Each attempt's temperature, and its reply budget: so many tokens, and so many for each byte of the source.
# OpenAI counts the whole budget against the rate limit, so only a model that was seen to think gets more.
DECODINGS = ((0.0, 64, 1), (0.7, 256, 4))
THINKING_TOKENS = 8192
MAX_REPLY_TOKENS = 16_384
# The budgets and checks of 0.1.0. Its finished replies answer the same request, and are paid for.
EARLIER = (((0.0, 2048), (0.7, 8192)), 1)
# The waits, in seconds, before a request whose reply was empty or aborted is sent again.
PAUSES = (0.2, 1.0)
RETRY_WAITS = (0.5, 1, 2, 4, 8, 8)  # after a rate limit, a server's error or no connection
TIMEOUT_SECONDS = 180
FORMAT = {
    "type": "json_schema",
    "json_schema": {"name": "translation", "strict": True, "schema": translator.SCHEMA},
}
REFUSALS = ("content_filter", "invalid_prompt", "content_policy_violation")
# Other complaints of length may be about the budget, which is no fault of a text's and must not be stored.
TOO_LONG = ("context_length_exceeded", "exceed_context_size_error")
ABORTED = ("abort", "aborted", "error", "cancelled", "insufficient_system_resource")
RESUME = "What was translated is stored: run the same command to resume."


class OpenAITranslator(Translator):
    """Translates on a server. The key is read from the environment when it is needed, and kept nowhere."""

    attempts = len(DECODINGS)

    def __init__(self, settings: Settings, model: str, source: str, target: str) -> None:
        self.settings, self.model, self.source, self.target = settings, model, source, target
        url = settings.openai_base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        self.endpoint = Endpoint(url.rstrip("/"), KEY_VARIABLE)
        self.host = self.endpoint.host
        self.version = self._version(DECODINGS, checks.VERSION)
        self.earlier = (self._version(*EARLIER),)
        self._instruction = translator.INSTRUCTION.format(source=name_of(source), target=name_of(target))
        self._takes_temperature, self._thinks = True, False

    def _version(self, *recipe: object) -> str:
        identity = digest(self.endpoint.url, translator.INSTRUCTION, translator.SCHEMA, *recipe)
        return f"openai:{self.model}@{identity[:12]}"

    def require(self) -> None:
        self.endpoint.require(self.settings)

    def estimate(self, units: Collection[Unit]) -> dict[str, int]:
        """Requests and tokens, at four English characters a token and half as many again when translated."""
        text = sum(len(translator.as_json(unit)) for unit in units)
        overhead = len(self._instruction) + len(str(translator.SCHEMA))
        return {"requests": len(units), "in": (text + overhead * len(units)) // 4, "out": text * 3 // 8}

    def draft(self, units: Sequence[Unit], attempt: int) -> Generator[Event, None, None]:
        """Send several units at once. After a failure, the replies under way are paid for, and so kept."""
        from lsk_tui.inference.server.connection import Connection

        self.require()
        # A gateway may answer with any of several models.
        client = Connection(self.endpoint, silence=TIMEOUT_SECONDS, one_model=False)
        waiting = iter(units)
        running: dict[asyncio.Task[Draft], Unit] = {}
        failures: list[BaseException] = []
        with asyncio.Runner() as runner:
            try:
                while True:
                    room = 0 if failures else self.settings.openai_concurrency - len(running)
                    for unit in islice(waiting, room):
                        running[runner.get_loop().create_task(self._insist(client, unit, attempt))] = unit
                    if not running:
                        break
                    any_reply = asyncio.wait(running, timeout=TICK_SECONDS, return_when="FIRST_COMPLETED")
                    done, _ = runner.run(any_reply)
                    ended = {running.pop(task): task for task in done}
                    failures += filter(None, (task.exception() for task in ended.values()))
                    yield Drafted({unit: it.result() for unit, it in ended.items() if not it.exception()})
            finally:
                for task in running:
                    task.cancel()
                runner.run(client.close())
        if failures:
            raise failures[0]

    async def _insist(self, client: "Connection", unit: Unit, attempt: int) -> Draft:
        draft = await self._ask(client, unit, attempt)
        for pause in PAUSES:
            if draft.unanswered:
                await asyncio.sleep(pause)
                draft = await self._ask(client, unit, attempt)
        return draft

    async def _ask(self, client: "Connection", unit: Unit, attempt: int) -> Draft:
        temperature, base, per_byte = DECODINGS[attempt]
        with_temperature, thinks, content = self._takes_temperature, self._thinks, translator.as_json(unit)
        budget = base + per_byte * len(content.encode()) + THINKING_TOKENS * thinks
        options = {"response_format": FORMAT, "max_completion_tokens": min(MAX_REPLY_TOKENS, budget)}
        options |= {"temperature": temperature} if with_temperature else {}
        messages = Message("system", self._instruction), Message("user", content)
        body = openai_body(self.model, messages, options)
        post = partial(client.post, f"{client.url}/chat/completions", body)
        try:
            answer = await faults.patiently(post, lambda note: None, faults.JunkError, RETRY_WAITS)
            reply = Chunk.model_validate(answer)
        except (faults.ServerError, ValidationError) as error:
            if with_temperature and isinstance(error, faults.RefusedError) and "temperature" in str(error):
                self._takes_temperature = False  # reasoning models take none
                return await self._ask(client, unit, attempt)
            if any(code in str(error) for code in REFUSALS):
                return translator.failed(unit, "refused")
            if any(code in str(error) for code in TOO_LONG):
                return translator.failed(unit, "cut-off")
            raise self._explained(error) from None
        if not reply.choices:
            raise self._explained(None)
        finish, message = reply.choice.finish_reason, reply.choice.message or Words()
        text = (message.content or "").strip()
        if finish == "content_filter" or message.refusal:
            return translator.failed(unit, "refused")
        if finish == "length":
            # Each server shows in its own way that some of the budget went on thinking.
            if not thinks and (message.thought or reply.reasoning_tokens or not text.startswith(("{", "`"))):
                self._thinks = True
                return await self._ask(client, unit, attempt)
            return translator.failed(unit, "cut-off")
        draft = translator.read_reply(unit, text)
        broke_off = finish in ABORTED or (finish is None and draft.flags)
        if broke_off or not (any(draft.texts) or "malformed" in draft.flags):
            return replace(translator.failed(unit, "empty"), unanswered=True)
        return draft

    def _explained(self, error: Exception | None) -> LskError:
        if isinstance(error, faults.JunkError) or not isinstance(error, faults.ServerError):
            remedy = "Check the base URL: most end in /v1."
            return LskError(f"{self.host} does not reply like OpenAI's API.", remedy)
        if error.status is None:
            remedy = f"Check the connection and the base URL. {RESUME}"
            return LskError(f"Cannot get a reply from {error}.", remedy)
        if error.status == 401:
            remedy = f"Check {self.endpoint.key_variable}."
            return LskError(f"{self.host} does not accept the API key.", remedy)
        if error.status == 429:
            return LskError(f"{self.host} keeps limiting the rate.", f"Lower `openai_concurrency`. {RESUME}")
        return LskError(f"{self.model} could not translate ({error}).", RESUME)
