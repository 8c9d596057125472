"""What a user asks of a run, and which stored run that is."""

import re
from collections.abc import Sequence
from functools import cache
from importlib import metadata

from pydantic import Field, field_validator

from lsk_tui.conditions import AskingOptions, Conditions, RunFields, Sample, Scoring
from lsk_tui.errors import LskError
from lsk_tui.events import Job
from lsk_tui.inference.prompting import HIDDEN, Prompter, prompter, reply_key
from lsk_tui.inference.requests import Engine
from lsk_tui.languages import prompts, registry
from lsk_tui.languages.codes import PAPER_LANGUAGES, parse_list, require_code
from lsk_tui.records import ENGLISH, LOCAL, Wording, digest
from lsk_tui.store import questions
from lsk_tui.store.tables import DatasetRow, RunRow
from lsk_tui.workflows.data.stored import find_dataset
from lsk_tui.workflows.workspace import Workspace

LIBRARIES = ("lsk-tui", "ctranslate2", "argostranslate", "lingua-language-detector")
_UNITS = {"h": 3600, "m": 60, "s": 1}


class RunSpec(AskingOptions, Sample):
    """A run as a user asks for it. It is stored with the run, to resume it."""

    dataset: str
    model: str
    translator: str = "auto"
    judge: str | None = None
    wordings: dict[str, str] | None = None  # the translators' versions, by language, that must be used
    llm_selected: bool = False
    servers: tuple[str, ...] = ()
    seconds: float | None = Field(default=None, gt=0)

    @field_validator("reason_in")
    @classmethod
    def _known(cls, given: str | None) -> str | None:
        return registry.get(require_code(given)).code if given else None

    def model_post_init(self, _context: object) -> None:
        if self.protocol == "paper" and (self.thinking or self.scoring == "text"):
            wanted = "--thinking" if self.thinking else "--scoring text"
            raise LskError(f"{wanted} does not work with the paper's protocol.", "Leave one of them out.")
        self.check_thinking()


def languages_for(ws: Workspace, given: str | None, dataset: str = "") -> tuple[str, ...]:
    """The languages that were named, else those in the settings, else the paper's. `LOCAL` comes last.

    The paper's start from English, so a dataset in another language gets those that it came in.
    """
    if given is None and not ws.settings.languages:
        found = find_dataset(ws, dataset) if dataset else None
        if found and found.language != ENGLISH:
            return (found.language, *questions.ready_made_counts(ws.store, found.id))
        return PAPER_LANGUAGES
    text = given if given is not None else ",".join(ws.settings.languages or ())
    rest, local = re.subn(rf"(?i)(?<![^\s,;]){LOCAL}(?![^\s,;])", "", text)
    if not local:
        return parse_list(text)
    rest = rest.strip(" ,;")
    return (*(parse_list(rest) if rest else ()), LOCAL)


def parse_duration(text: str) -> float:
    compact = re.sub(r"\s|(?<=h)(?:ours?|rs?)|(?<=m)in(?:ute)?s?|(?<=s)ec(?:ond)?s?", "", text.lower())
    parts = re.findall(r"(\d+(?:\.\d+)?)([hms])", compact)
    seconds = sum(float(number) * _UNITS[unit] for number, unit in parts)
    if "".join(map("".join, parts)) != compact or not seconds:
        raise LskError(
            f"`{text}` is not a length of time.", "Give it with a unit, such as 90s, 30m or 1h30m."
        )
    return seconds


def prompter_for(engine: Engine, spec: RunSpec, languages: Sequence[str]) -> Job[Prompter]:
    restated = spec.control is not None and spec.control.kind == "noise"
    return prompter(engine, languages, Conditions(**spec.options()), restated=restated)


def run_row(
    spec: RunSpec, dataset: DatasetRow, asker: Prompter, translators: dict[str, str], scoring: Scoring
) -> RunRow:
    """The run that a spec means. Its key leaves out the limit, so a larger sample extends it."""
    engine, languages = asker.engine, list(asker.conditions.budgets)
    # One made-up question in each language stands for the model, its template, the wording and the decoding.
    probe = Wording("?", accepted=("a",)) if scoring == "short" else Wording("?", ("a", "b"))
    layouts = [None, HIDDEN] if scoring == "text" else [None]
    prompted = {
        code: [reply_key(engine, asker.request(0, code, probe, layout)) for layout in layouts]
        for code in languages
    }
    version = prompts.version([*languages, *filter(None, [spec.reason_in])])
    # A control shares its replies with other runs, but is never one of them.
    control = [spec.control.model_dump(exclude={"language"})] if spec.control else []
    local = [sorted(spec.languages)] if LOCAL in spec.languages else []
    adaptive = ["adaptive"] if spec.adaptive else []
    unfiled = tuple(code for code in languages if code not in registry.codes())
    settled = Conditions(scoring=scoring, budgets=asker.conditions.budgets, english_instruction=unfiled)
    return RunRow(
        key=digest(dataset.id, prompted, translators, asker.readout, *control, *local, *adaptive),
        dataset_id=dataset.id,
        model=engine.name,
        model_id=engine.identity,
        source="server" if spec.servers else "llama.cpp",
        readout=asker.readout,
        reasoning=spec.reasoning,
        protocol=spec.protocol,
        languages=sorted(registry.ordered(languages), key=lambda code: code != dataset.language),
        translators=translators,
        prompt_version=version,
        settings=spec.model_dump(mode="json", exclude={"seconds"})
        | settled.model_dump(mode="json", exclude_unset=True)
        | {"source_language": dataset.language},
        versions=_versions() | dict(engine.versions),
    )


def spec_of(run: RunFields) -> RunSpec:
    """The request that resumes a run."""
    if run.conditions.source == "imported":
        raise LskError(f"Run {run.id} was imported, so there is no model to ask.")
    return RunSpec.model_validate(run.settings, extra="ignore")


@cache
def _versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}
