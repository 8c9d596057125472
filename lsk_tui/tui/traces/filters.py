"""The dialog that sets the filters of the Traces screen."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar, get_args

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Grid, HorizontalGroup
from textual.widgets import Button, Label, Select

from lsk_tui.languages.registry import name_of
from lsk_tui.store.tables import RunRow
from lsk_tui.tui.safe import line
from lsk_tui.tui.widgets.dialogs import Dialog
from lsk_tui.tui.widgets.job_status import JobStatus
from lsk_tui.tui.widgets.lists import Check
from lsk_tui.workflows.traces import finding, probes
from lsk_tui.workflows.traces.finding import Outcome, QuestionSet, TraceFilter

SWITCHES = {
    "cut_off": "Cut off",
    "wrong_language": "Reasoned in the wrong language",
    "flagged": "Flagged translation",
    "suspect": "Suspect key",
    "noted": "Has a note",
}


class FilterDialog(Dialog[TraceFilter]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s,f", "apply", "Apply"),
        Binding("j", "app.focus_next", show=False),
        Binding("k", "app.focus_previous", show=False),
    ]

    def __init__(self, run: RunRow, wanted: TraceFilter) -> None:
        super().__init__("Filter traces", "tab next · enter change · f apply · esc cancel")
        self._run = run
        self._wanted = wanted
        self._clusters_sought = False

    def body(self) -> ComposeResult:
        wanted, known = self._wanted, finding.facets(self.workspace, self._run, self._wanted.against)
        languages = [(name_of(code), code) for code in self._run.languages]
        names = finding.run_names(self.workspace, self._run, wanted.against)
        sides = [*((name, run_id) for run_id, name in names.items()), *languages]
        right, wrong = wanted.contrast or wanted.run_contrast or (None, None)
        first, second, *_ = *wanted.languages, None, None
        with Grid():
            yield from _field("Language", "language", languages, first)
            yield from _field("And", "second", languages, second)
            yield from _field("Right in", "right", sides, right)
            yield from _field("Wrong in", "wrong", sides, wrong)
            yield from _field("Country", "country", _named(known.countries), wanted.country)
            yield from _field("Topic", "topic", _named(known.topics), wanted.topic)
            yield from _field("Split", "split", _named(("train", "test")), wanted.split)
            yield from _field("Tag", "tag", _named(known.tags), wanted.tag)
            yield from _field("Outcome", "outcome", _named(get_args(Outcome)), wanted.outcome)
            within = [(wanted.within.label, wanted.within)] if wanted.within else []
            yield from _field("Cluster", "within", within, wanted.within)
        for name, label in SWITCHES.items():
            yield Check(label, getattr(wanted, name), compact=True, id=name)
        yield JobStatus()
        with HorizontalGroup(classes="buttons"):
            yield Button("Apply", "primary", compact=True)

    def on_mount(self) -> None:
        self.watch(self.query_one("#within"), "expanded", self._seek_clusters)

    def _seek_clusters(self, expanded: bool) -> None:
        """Clusters may need the embedder, so they are sought only once the user opens their field."""
        if self._clusters_sought or not expanded:
            return
        self._clusters_sought = True
        job = probes.clusters(self.workspace, self._run)
        self.query_one(JobStatus).follow(job, "Finding the clusters…", self._offer)

    def _offer(self, clusters: list[QuestionSet]) -> None:
        select, chosen = self.query_one("#within", Select), self._value("within")
        offered = dict.fromkeys([*clusters, *([chosen] if chosen else [])])
        select.set_options((line(cluster.label), cluster) for cluster in offered)
        if chosen:
            select.value = chosen
        if select.expanded:
            select.action_show_overlay()

    def on_button_pressed(self) -> None:
        self.action_apply()

    def action_apply(self) -> None:
        first, second, right, wrong = map(self._value, ("language", "second", "right", "wrong"))
        if (right or wrong) and (right == wrong or type(right) is not type(wrong)):
            what = "languages, or the two runs" if self._wanted.against else "languages"
            self.query_one(JobStatus).say(
                f"“Right in” and “Wrong in” need two different {what}.", "$text-error"
            )
            return
        values = {
            name: self._value(name) for name in ("outcome", "country", "topic", "split", "tag", "within")
        }
        values |= {name: self.query_one(f"#{name}", Check).value for name in SWITCHES}
        values |= {
            "languages": tuple(dict.fromkeys(code for code in (first, second) if code)),
            "contrast": (right, wrong) if isinstance(right, str) else None,
            "run_contrast": (right, wrong) if isinstance(right, int) else None,
        }
        self.dismiss(replace(self._wanted, **values))

    def _value(self, name: str) -> Any:
        return self.query_one(f"#{name}", Select).selection


def _named(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]


def _field(label: str, id: str, options: Iterable[tuple[str, object]], value: object) -> ComposeResult:
    offered = [(line(name), option) for name, option in options]
    chosen = value if any(option == value for _, option in offered) else Select.NULL
    yield Label(label)
    yield Select(
        offered, prompt="any", value=chosen, compact=True, id=id, disabled=not offered and id != "within"
    )
