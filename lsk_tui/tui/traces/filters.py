"""The dialog that sets the filters of the Traces screen."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar, get_args

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from lsk_tui.errors import LskError
from lsk_tui.languages.registry import name_of
from lsk_tui.store.tables import RunRow
from lsk_tui.tui.widgets.forms import Choice, Form, field, tick_field
from lsk_tui.tui.widgets.job_status import JobStatus
from lsk_tui.workflows.traces import finding, probes
from lsk_tui.workflows.traces.finding import Outcome, QuestionSet, TraceFilter

ANY = ("any", None)
SWITCHES = {
    "cut_off": ("Cut off", "The reply reached the token limit"),
    "wrong_language": ("Off language", "The model reasoned in another language than it should"),
    "flagged": ("Flagged", "The translation failed a check"),
    "suspect": ("Suspect key", "All languages agree on an answer that is not the key"),
    "noted": ("Noted", "You wrote a note or a tag"),
}


class _Clusters(Choice):
    """The field of a cluster. Clusters may need the embedder, so they are sought only when it is opened."""

    def __init__(self, run: RunRow, within: QuestionSet | None) -> None:
        super().__init__("within", [ANY, *([(within.label, within)] if within else [])], within)
        self._run = run

    def action_choose(self) -> None:
        def offer(clusters: list[QuestionSet]) -> None:
            self.options = list(dict.fromkeys([*self.options, *((it.label, it) for it in clusters)]))
            Choice.action_choose(self)

        status = self.screen.query_one(JobStatus)
        status.follow(probes.clusters(status.workspace, self._run), "Finding the clusters…", offer)


class FilterDialog(Form[TraceFilter]):
    """Gives a filter whose conditions must all hold."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("f", "submit", "Apply")]

    def __init__(self, run: RunRow, wanted: TraceFilter) -> None:
        super().__init__("Filter traces", "Apply")
        self._run, self._wanted = run, wanted

    def fields(self) -> ComposeResult:
        wanted, known = self._wanted, finding.facets(self.workspace, self._run, self._wanted.against)
        languages = [(name_of(code), code) for code in self._run.languages]
        names = finding.run_names(self.workspace, self._run, wanted.against)
        sides = [ANY, *((name, run_id) for run_id, name in names.items()), *languages]
        right, wrong = wanted.contrast or wanted.run_contrast or (None, None)
        first, second, *_ = *wanted.languages, None, None
        yield field("Language", Choice("first", [ANY, *languages], first))
        yield field("Beside", Choice("second", [ANY, *languages], second))
        yield field("Right in", Choice("right", sides, right))
        yield field("Wrong in", Choice("wrong", sides, wrong))
        labels: dict[str, Iterable[str]] = {"outcome": get_args(Outcome), "split": ("train", "test"), **known}
        for name, values in labels.items():
            if values:
                yield field(
                    name.title(), Choice(name, [ANY, *((it, it) for it in values)], getattr(wanted, name))
                )
        yield field("Cluster", _Clusters(self._run, wanted.within))
        for name, (label, meaning) in SWITCHES.items():
            yield tick_field(label, name, meaning, getattr(wanted, name))

    def submit(self, values: dict[str, Any]) -> None:
        first, second, right, wrong = map(values.pop, ("first", "second", "right", "wrong"))
        if (right or wrong) and (right == wrong or type(right) is not type(wrong)):
            what = "languages, or the two runs" if self._wanted.against else "languages"
            raise LskError(f"“Right in” and “Wrong in” need two different {what}.")
        values["languages"] = tuple(dict.fromkeys(code for code in (first, second) if code))
        values["contrast"] = (right, wrong) if isinstance(right, str) else None
        values["run_contrast"] = (right, wrong) if isinstance(right, int) else None
        self.dismiss(replace(self._wanted, **dict.fromkeys(("country", "topic", "tag")) | values))
