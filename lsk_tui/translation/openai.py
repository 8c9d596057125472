"""Translating through OpenAI's API, or a server that speaks it."""

import asyncio
import os
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

from lsk_tui.errors import LskError
from lsk_tui.events import TICK_SECONDS, Event
from lsk_tui.inference.openai_client import NO_QUOTA, OPENAI_URL, Endpoint
from lsk_tui.records import digest
from lsk_tui.settings import Settings
from lsk_tui.text import one_line
from lsk_tui.translation import chat, checks
from lsk_tui.translation.translator import Draft, Drafted, Translator, Unit

if TYPE_CHECKING:
    from openai import APIError, AsyncOpenAI
    from openai.types.chat import ChatCompletion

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
RETRIES = 6
TIMEOUT_SECONDS = 180
REFUSALS = ("content_filter", "invalid_prompt", "content_policy_violation")
TOO_LONG = ("context_length_exceeded", "exceed_context_size_error")
ABORTED = ("abort", "aborted", "error", "cancelled", "insufficient_system_resource")
RESUME = "What was translated is stored: run the same command to resume."


@dataclass
class OpenAITranslator(Translator):
    """Translates on a server. The key is read from the environment when it is needed, and kept nowhere."""

    settings: Settings
    model: str
    source: str
    target: str
    _takes_temperature: bool = field(default=True, init=False)
    _thinks: bool = field(default=False, init=False)
    attempts = len(DECODINGS)

    @property
    def endpoint(self) -> Endpoint:
        url = self.settings.openai_base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL
        return Endpoint(url.rstrip("/"), KEY_VARIABLE)

    @property
    def host(self) -> str:
        return self.endpoint.host

    @property
    def version(self) -> str:
        return self._version(DECODINGS, checks.VERSION)

    @property
    def earlier(self) -> tuple[str, ...]:
        return (self._version(*EARLIER),)

    def _version(self, *recipe: object) -> str:
        identity = digest(self.endpoint.url, chat.INSTRUCTION, chat.SCHEMA, *recipe)
        return f"openai:{self.model}@{identity[:12]}"

    def require(self) -> None:
        self.endpoint.require(self.settings)

    def estimate(self, units: Sequence[Unit]) -> tuple[int, int]:
        """Tokens in and out, at four English characters a token and half as many again when translated."""
        text = sum(len(chat.as_json(unit)) for unit in units)
        overhead = len(chat.instruction(self.source, self.target)) + len(str(chat.SCHEMA))
        return (text + overhead * len(units)) // 4, text * 3 // 8

    def draft(self, units: Sequence[Unit], attempt: int) -> Generator[Event, None, None]:
        """Send several units at once. After a failure, the replies under way are paid for, and so kept."""
        self.require()
        client, waiting = self.endpoint.client(RETRIES, TIMEOUT_SECONDS), iter(units)
        running: dict[asyncio.Task[Draft], Unit] = {}
        failure: BaseException | None = None
        with asyncio.Runner() as runner:
            try:
                while True:
                    room = 0 if failure else self.settings.openai_concurrency - len(running)
                    for unit in islice(waiting, room):
                        running[runner.get_loop().create_task(self._insist(client, unit, attempt))] = unit
                    if not running:
                        break
                    done, _ = runner.run(
                        asyncio.wait(running, timeout=TICK_SECONDS, return_when="FIRST_COMPLETED")
                    )
                    failure = failure or next(filter(None, [task.exception() for task in done]), None)
                    ended = {running.pop(task): task for task in done}
                    yield Drafted(
                        {unit: task.result() for unit, task in ended.items() if not task.exception()}
                    )
            finally:
                for task in running:
                    task.cancel()
                runner.run(client.close())
        if failure:
            raise failure

    async def _insist(self, client: "AsyncOpenAI", unit: Unit, attempt: int) -> Draft:
        draft = await self._ask(client, unit, attempt)
        for pause in PAUSES:
            if draft.unanswered:
                await asyncio.sleep(pause)
                draft = await self._ask(client, unit, attempt)
        return draft

    async def _ask(self, client: "AsyncOpenAI", unit: Unit, attempt: int) -> Draft:
        import openai

        temperature, base, per_byte = DECODINGS[attempt]
        with_temperature, thinks, content = self._takes_temperature, self._thinks, chat.as_json(unit)
        budget = base + per_byte * len(content.encode()) + THINKING_TOKENS * thinks
        try:
            completion = await client.chat.completions.create(
                model=self.model,
                messages=[
                    {"role": "system", "content": chat.instruction(self.source, self.target)},
                    {"role": "user", "content": content},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "translation", "strict": True, "schema": chat.SCHEMA},
                },
                temperature=temperature if with_temperature else openai.omit,
                max_completion_tokens=min(MAX_REPLY_TOKENS, budget),
            )
        except openai.APIError as error:
            if error.param == "temperature" and with_temperature:  # reasoning models take none
                self._takes_temperature = False
                return await self._ask(client, unit, attempt)
            if error.code in REFUSALS:
                return chat.failed(unit, "refused")
            if error.code in TOO_LONG or error.type in TOO_LONG:
                return chat.failed(unit, "cut-off")
            raise self._explained(error) from None
        except ValueError:
            raise self._not_the_api() from None
        try:
            finish, message = completion.choices[0].finish_reason, completion.choices[0].message
            text = (getattr(message, "content", None) or "").strip()
        except (AttributeError, TypeError, LookupError):
            raise self._not_the_api() from None
        if finish == "content_filter" or getattr(message, "refusal", None):
            return chat.failed(unit, "refused")
        if finish == "length":
            if not thinks and _thought(completion, text):
                self._thinks = True
                return await self._ask(client, unit, attempt)
            return chat.failed(unit, "cut-off")
        draft = chat.read_reply(unit, text)
        broke_off = finish in ABORTED or (finish is None and draft.flags)
        if broke_off or not (any(draft.texts) or "malformed" in draft.flags):
            return replace(chat.failed(unit, "empty"), unanswered=True)
        return draft

    def _not_the_api(self) -> LskError:
        return LskError(
            f"{self.host} does not reply like OpenAI's API.", "Check the base URL: most end in /v1."
        )

    def _explained(self, error: "APIError") -> LskError:
        status = getattr(error, "status_code", None)
        if status is None:
            return LskError(f"Cannot reach {self.host}.", f"Check the connection and the base URL. {RESUME}")
        if status == 401:
            return LskError(
                f"{self.host} does not accept the API key.", f"Check {self.endpoint.key_variable}."
            )
        if NO_QUOTA in (error.code, error.type):
            return LskError(f"Your quota at {self.host} is used up.", f"Add credit. {RESUME}")
        if status == 429:
            return LskError(f"{self.host} keeps limiting the rate.", f"Lower `openai_concurrency`. {RESUME}")
        said = str(error.body.get("message", "")) if isinstance(error.body, dict) else error.message
        said = one_line(self.endpoint.without_key(said))[:300].rstrip(".")
        return LskError(f"{self.host} answered {status} for {self.model}: {said}.", RESUME)


def _thought(completion: "ChatCompletion", text: str) -> bool:
    """Whether some of a reply's budget went on thinking, which each server reports in its own way."""
    details = getattr(completion.usage, "completion_tokens_details", None)
    apart = (
        getattr(completion.choices[0].message, name, None) for name in ("reasoning", "reasoning_content")
    )
    return not text.startswith(("{", "`")) or any(apart) or bool(getattr(details, "reasoning_tokens", 0))
