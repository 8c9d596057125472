"""The dialogs for writing a note on a trace, and for tagging it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Input, Label, OptionList, Static

from lsk_tui.present.tags import by_language
from lsk_tui.text import one_line
from lsk_tui.tui.jobs import errors_shown
from lsk_tui.tui.shell import in_order
from lsk_tui.tui.widgets.dialogs import Dialog, Prompt
from lsk_tui.tui.widgets.drawing import line
from lsk_tui.tui.widgets.forms import Completer
from lsk_tui.workflows.traces import annotating, finding
from lsk_tui.workflows.traces.finding import Trace

if TYPE_CHECKING:
    from lsk_tui.tui.traces.browser import TraceBrowser

DIGITS = "123456789"
WIDEST_TAG = 24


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


class TagsDialog(Dialog[None]):
    """Lists every run's tags, of which a digit puts one on the trace. It counts and renames in one run."""

    BINDINGS: ClassVar[list[BindingType]] = in_order(
        *(Binding(digit, f"tag({row})") for row, digit in enumerate(DIGITS)),
        Binding("r", "rename"),
        Binding("f", "list"),
    )

    def __init__(self, trace: Trace, name: str, on: "TraceBrowser") -> None:
        super().__init__(f"Tags on {name}", "1-9 or enter tags · f lists its traces · r renames · esc closes")
        self._trace, self._on, self._tags = trace, on, on.known_tags()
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
        self._tags, at = self._on.known_tags(), self._options.highlighted or 0
        counts = annotating.tag_counts(self.workspace, self._trace.answer.run_id)
        now = finding.read(self.workspace, [self._trace.answer.id])
        on = [tag for trace in now if trace.note for tag in trace.note.tags]
        width = min(WIDEST_TAG, max((line(tag).cell_length for tag in self._tags), default=0))
        self._options.set_options(
            Content.assemble(
                (f"{DIGITS[row : row + 1]:<2}", "bold $accent"),
                "[✓] " if tag in on else "[ ] ",
                line(tag).truncate(width, ellipsis=True, pad=True),
                f" {sum(counts.get(tag, {}).values()):>5,}  ",
                line(by_language(counts.get(tag, {})), "dim"),
            )
            for row, tag in enumerate(self._tags)
        )
        self._options.highlighted = min(at, len(self._tags) - 1) if self._tags else None

    def action_tag(self, row: int) -> None:
        if row < len(self._tags):
            self.dismiss()
            self._on.toggle_tag(self._trace, self._tags[row])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.action_tag(event.option_index)

    def action_list(self) -> None:
        if (row := self._options.highlighted) is not None:
            self.dismiss()
            self._on.list_tag(self._tags[row])

    def action_rename(self) -> None:
        def rename(typed: str) -> None:
            with errors_shown(self):
                annotating.rename_tag(self.workspace, self._trace.answer.run_id, old, typed)
                self._on.tag_renamed(old, annotating.parse_tags(typed)[0])
                self._fill()

        if (row := self._options.highlighted) is not None:
            old = self._tags[row]
            message = "The new name, throughout this run. If it is in use, the two tags are merged."
            Prompt(f"Rename #{old}", message, old).ask(rename)
