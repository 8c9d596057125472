"""The dialogs of the Traces screen: its filters, a trace's note, and tags."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, get_args

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, Label, OptionList, Static

from lsk_tui.errors import LskError
from lsk_tui.languages.registry import name_of
from lsk_tui.present.trace import by_language
from lsk_tui.store.tables import RunRow
from lsk_tui.text import one_line
from lsk_tui.tui.shell import errors_shown, flow, in_order
from lsk_tui.tui.widgets.dialogs import Dialog, Prompt
from lsk_tui.tui.widgets.drawing import line
from lsk_tui.tui.widgets.forms import Choice, Completer, Form, field, tick_field
from lsk_tui.tui.widgets.main_screen import JobStatus
from lsk_tui.workflows.traces import annotating, finding, probes
from lsk_tui.workflows.traces.finding import Outcome, QuestionSet, Trace, TraceFilter

DIGITS = "123456789"
WIDEST_TAG = 24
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

    @flow
    async def action_choose(self) -> None:
        status = self.screen.query_one(JobStatus)
        clusters = await status.follow(probes.clusters(status.workspace, self._run), "Finding the clusters…")
        self.options = list(dict.fromkeys([*self.options, *((it.label, it) for it in clusters)]))
        super().action_choose()


class FilterDialog(Form[TraceFilter]):
    """Gives a filter whose conditions must all hold."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("f", "submit", "Apply")]

    def __init__(self, run: RunRow, wanted: TraceFilter) -> None:
        super().__init__("Filter traces", "Apply", self._conditions(run, wanted))
        self._wanted = wanted

    def _conditions(self, run: RunRow, wanted: TraceFilter) -> ComposeResult:
        known = finding.facets(self.workspace, run, wanted.against)
        languages = [(name_of(code), code) for code in run.languages]
        names = finding.run_names(self.workspace, run, wanted.against)
        sides = [ANY, *((name, run_id) for run_id, name in names.items()), *languages]
        right, wrong = wanted.contrast or wanted.run_contrast or (None, None)
        first, second, *_ = *wanted.languages, None, None
        yield field("Language", Choice("first", [ANY, *languages], first))
        yield field("And language", Choice("second", [ANY, *languages], second))
        yield field("Right in", Choice("right", sides, right))
        yield field("Wrong in", Choice("wrong", sides, wrong))
        labels: dict[str, Iterable[str]] = {"outcome": get_args(Outcome), "split": ("train", "test"), **known}
        for name, values in labels.items():
            if values:
                options = [ANY, *((it, it) for it in values)]
                yield field(name.title(), Choice(name, options, getattr(wanted, name)))
        yield field("Cluster", _Clusters(run, wanted.within))
        for name, (label, meaning) in SWITCHES.items():
            yield tick_field(label, name, meaning, getattr(wanted, name))

    async def submit(self, values: dict[str, Any]) -> TraceFilter:
        first, second, right, wrong = map(values.pop, ("first", "second", "right", "wrong"))
        if (right or wrong) and (right == wrong or type(right) is not type(wrong)):
            what = "languages, or the two runs" if self._wanted.against else "languages"
            raise LskError(f"“Right in” and “Wrong in” need two different {what}.")
        values["languages"] = tuple(dict.fromkeys(code for code in (first, second) if code))
        values["contrast"] = (right, wrong) if isinstance(right, str) else None
        values["run_contrast"] = (right, wrong) if isinstance(right, int) else None
        unoffered: dict[str, Any] = dict.fromkeys(("country", "topic", "tag"))
        return replace(self._wanted, **(unoffered | values))


class NoteDialog(Dialog[None]):
    """Edits a trace's note, and stays open if that is refused. `saved` gets the last tag added, or ""."""

    BINDINGS: ClassVar[list[BindingType]] = in_order(Binding("tab", "tab", show=False))

    def __init__(self, trace: Trace, name: str, known: Sequence[str], saved: Callable[[str], object]) -> None:
        super().__init__(f"Note on {name}", "tab complete or next · enter save · esc cancel")
        self._trace, self._known, self._saved = trace, known, saved
        text, self._before = (trace.note.text, trace.note.tags) if trace.note else ("", [])
        self._note = Input(one_line(text), select_on_focus=False, id="note")
        self._tags = Input(
            "".join(f"{one_line(tag)} " for tag in self._before),
            placeholder="mistranslated lucky",
            suggester=Completer(lambda typed: annotating.complete_tag(typed, known)),
            select_on_focus=False,
            id="tags",
        )

    def body(self) -> ComposeResult:
        yield Label("Note")
        yield self._note
        yield Label("Tags, with spaces between them")
        yield self._tags
        if self._known:
            yield Static(line(f"In use: {' '.join(self._known)}"), id="known", classes="muted")

    def on_mount(self) -> None:
        self.set_focus(self._note)  # at once, for keys that were typed ahead

    def action_tab(self) -> None:
        if self.focused is self._tags:
            self._tags.call_later(self._complete)  # behind the letters that the field has yet to take
        else:
            self.set_focus(self._tags)

    def _complete(self) -> None:
        if whole := annotating.complete_tag(self._tags.value, self._known):
            self._tags.value = f"{whole} "
            self._tags.action_end()
        else:
            self.set_focus(self._note)

    def on_input_submitted(self) -> None:
        with errors_shown(self):
            annotating.save_note(self.workspace, self._trace, self._note.value, self._tags.value)
            added = [tag for tag in annotating.parse_tags(self._tags.value) if tag not in self._before]
            self.dismiss()
            self._saved(added[-1] if added else "")


class TagActions(NamedTuple):
    """What the dialog's owner does about each choice."""

    toggle: Callable[[str], object]
    renamed: Callable[[str, str], object]
    list: Callable[[str], object]


class TagsDialog(Dialog[None]):
    """Lists every run's tags, of which a digit puts one on the trace. It counts and renames in one run."""

    BINDINGS: ClassVar[list[BindingType]] = in_order(
        *(Binding(digit, f"tag({row})") for row, digit in enumerate(DIGITS)),
        Binding("r", "rename"),
        Binding("f", "list"),
    )

    def __init__(self, trace: Trace, name: str, known: Callable[[], Sequence[str]], on: TagActions) -> None:
        super().__init__(f"Tags on {name}", "1-9 or enter tags · f lists its traces · r renames · esc closes")
        self._trace, self._known, self._on, self._tags = trace, known, on, known()
        self._options = OptionList()

    def body(self) -> ComposeResult:
        about = "This run's tagged traces, in all and by language:"
        yield Static(about if self._tags else "There are no tags yet. Press esc, then n.", classes="muted")
        yield self._options

    def on_mount(self) -> None:
        self.set_focus(self._options)  # at once, for keys that were typed ahead
        self.app.clear_notifications()  # those of earlier taggings would cover the list
        self._fill()

    def _fill(self) -> None:
        self._tags, at = self._known(), self._options.highlighted or 0
        counts = annotating.tag_counts(self.workspace, self._trace.answer.run_id)
        now = finding.read(self.workspace, [self._trace.answer.id])
        on = [tag for trace in now if trace.note for tag in trace.note.tags]
        width = min(WIDEST_TAG, max((line(tag).cell_length for tag in self._tags), default=0))
        self._options.set_options(
            Content.assemble(
                (f"{DIGITS[row : row + 1]:<2}", "bold $text-accent"),
                "[✓] " if tag in on else "[ ] ",
                line(tag).truncate(width, ellipsis=True, pad=True),
                f" {sum(counts.get(tag, {}).values()):>5,}  ",
                line(by_language(counts.get(tag, {})), "dim"),
            )
            for row, tag in enumerate(self._tags)
        )
        self._options.highlighted = at

    def action_tag(self, row: int) -> None:
        if row < len(self._tags):
            self.dismiss()
            self._on.toggle(self._tags[row])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_tag(event.option_index)

    def action_list(self) -> None:
        if (row := self._options.highlighted) is not None:
            self.dismiss()
            self._on.list(self._tags[row])

    @flow
    async def action_rename(self) -> None:
        if (row := self._options.highlighted) is not None:
            old = self._tags[row]
            message = "The new name, throughout this run. If it is in use, the two tags are merged."
            typed = await Prompt(f"Rename #{old}", message, old).ask()
            annotating.rename_tag(self.workspace, self._trace.answer.run_id, old, typed)
            self._on.renamed(old, annotating.parse_tags(typed)[0])
            self._fill()
