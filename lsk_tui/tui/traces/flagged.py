"""Reviewing a run's flagged translations: read, correct, export, and import corrections."""

from dataclasses import replace
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, OptionList, Static, TextArea

from lsk_tui.events import Event, Job, Note
from lsk_tui.languages.registry import name_of
from lsk_tui.present.translation import review
from lsk_tui.records import Wording
from lsk_tui.store.tables import RunRow
from lsk_tui.text import plural, printable
from lsk_tui.tui.shell import InShell, as_job, flow
from lsk_tui.tui.widgets.dialogs import Dialog, Pick, Prompt, ask_where_to_save, user_path
from lsk_tui.tui.widgets.drawing import line, plain, sentences
from lsk_tui.tui.widgets.main_screen import JobStatus, Menu
from lsk_tui.workflows.traces import finding
from lsk_tui.workflows.translate import corrections
from lsk_tui.workflows.translate.corrections import ReviewItem, TranslationFilter, fault, from_texts

PAGE = 200
REDO = "Resume the run to redo the answers that this affects."


class CorrectionDialog(Dialog[Wording]):
    """Edits a translation. It stays open until the wording can be used, so that a slip loses no typing."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "save", "Save")]

    def __init__(self, entry: ReviewItem) -> None:
        title = f"Correct {entry.question.key} in {name_of(entry.wording.language)}"
        super().__init__(title, "tab next field · ctrl+s save · esc cancel")
        self._entry = entry

    def body(self) -> ComposeResult:
        with VerticalScroll(can_focus=False):
            for label, original, text, _ in self._entry.parts():
                yield Static(plain(f"{label}  {original}"), classes="muted")
                yield TextArea(printable(text), compact=True, highlight_cursor_line=False)
        yield self.status

    def action_save(self) -> None:
        old = self._entry.wording
        edited = [
            # A field shows stand-ins for control characters; left alone, it keeps the real ones.
            before if field.text == printable(before) else field.text.strip()
            for field, (_, _, before, _) in zip(self.query(TextArea), self._entry.parts(), strict=True)
        ]
        wording = from_texts(edited, bool(self._entry.question.accepted))
        if problem := fault(self._entry.question, self._entry.source, old.language, wording):
            self.status.say(f"Cannot use this: {problem}.", "$text-error")
        else:
            self.dismiss(wording)


class FlaggedScreen(InShell, ModalScreen[None]):
    """Lists the flagged translations, a page at a time."""

    CSS_PATH = "flagged.tcss"
    HELP = """\
A bad translation looks exactly like a model that knows less in that language. These are the ones that \
the checks flagged.

✗ unusable: never asked, and not scored
! marked: asked all the same, since it may well be right

Your correction is used instead of any translator's. To accept a translation as it is, save it unchanged."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "correct", "Correct", tooltip="Correct or accept this translation (enter does too)"),
        Binding("f", "filter", "Language", tooltip="Show one language, and see each one's rates"),
        Binding("u", "unusable", "Unusable", tooltip="Show only unusable translations, or all again"),
        Binding("x", "export", "Export", tooltip="Export these translations, to correct them elsewhere"),
        Binding("i", "import", "Import", tooltip="Import an exported file with its corrections"),
        Binding("right_square_bracket", "page(1)", "Next page", show=False),
        Binding("left_square_bracket", "page(-1)", "Previous page", show=False),
        Binding("escape,q", "dismiss", "Back", tooltip="Go back"),
        Binding("question_mark,f1", "app.help", "Help"),
    ]

    def __init__(self, run: RunRow) -> None:
        super().__init__()
        self._dataset = finding.dataset_of(self.workspace, run)
        self._which = TranslationFilter(flagged=True, versions=run.translators)
        self._entries = Menu[ReviewItem](classes="pane")
        self._status = JobStatus()
        self._offset = 0

    def compose(self) -> ComposeResult:
        yield Static(id="title")
        with Container(id="review"):
            yield self._entries
            yield VerticalScroll(Static(id="entry"))
        yield self._status
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._load()

    @flow
    async def _load(self, row: int = 0) -> None:
        ws, dataset, which, wanted = self.workspace, self._dataset, self._which, self._offset

        def read() -> Job[tuple[int, int, list[ReviewItem]]]:
            yield from corrections.check_ready_made(ws, dataset)
            total = corrections.count(ws, dataset, which)
            offset = max(0, min(wanted, (total - 1) // PAGE * PAGE))
            return total, offset, corrections.page(ws, dataset, which, offset, PAGE)

        total, self._offset, entries = await self._status.follow(read(), "Reading…", name="page")
        kind = "unusable translation" if which.unusable else "flagged translation"
        title = [dataset.name, plural(total, kind), *map(name_of, which.languages)]
        self.query_one("#title", Static).update(line(" · ".join(title)))
        self._entries.show(entries, _row, row)
        shown = f"{self._offset + 1:,}–{self._offset + len(entries):,} of {total:,} · [ ] page"
        self._entries.border_subtitle = line(shown if total > PAGE else "")
        self.on_option_list_option_highlighted()

    def on_option_list_option_highlighted(self) -> None:
        entry, width = self._entries.chosen, self.query_one(VerticalScroll).size.width - 4
        self.query_one("#entry", Static).update(
            sentences(review(entry), width) if entry else line("Nothing to review.")
        )

    def action_page(self, step: int) -> None:
        self._offset += step * PAGE
        self._load()

    def action_unusable(self) -> None:
        self._narrow(unusable=not self._which.unusable)

    @flow
    async def action_filter(self) -> None:
        job = as_job(corrections.rates, self.workspace, self._dataset, replace(self._which, languages=()))
        options: list[tuple[str, tuple[str, ...]]] = [("All languages", ())]
        for it in await self.run_job(job, "rates"):
            counts = f"{it.flagged:,} of {it.total:,} flagged, {it.unusable:,} unusable"
            options.append((f"{name_of(it.language)}: {counts}", (it.language,)))
        self._narrow(languages=await Pick("Language", options, self._which.languages).ask())

    def _narrow(self, **conditions: Any) -> None:
        self._which, self._offset = replace(self._which, **conditions), 0
        self._load()

    @on(OptionList.OptionSelected)
    @flow
    async def action_correct(self) -> None:
        if entry := self._entries.chosen:
            wording = await CorrectionDialog(entry).ask()
            job = as_job(corrections.correct, self.workspace, entry.question, entry.wording.language, wording)
            await self.run_job(job)
            self.notify(f"Saved. {REDO}")
            self._load(self._entries.highlighted or 0)

    @flow
    async def action_export(self) -> None:
        message = "Edit `question` and the `choice_` columns in the file, then press i here to import it."
        path = await ask_where_to_save("Export translations", message, "translations.csv")
        job = as_job(corrections.export_translations, self.workspace, self._dataset, self._which, None, path)
        count = await self.run_job(job)
        self.notify(f"Wrote {plural(count, 'translation')} to {path}.")

    @flow
    async def action_import(self) -> None:
        def hear(event: Event) -> None:
            if isinstance(event, Note):
                self.notify(event.text, severity="warning" if event.warning else "information")

        typed = await Prompt("Import corrections", "The edited file:", "translations.csv").ask()
        job = corrections.import_corrections(self.workspace, self._dataset, [user_path(typed)])
        stored, _ = await self._status.follow(job, "Importing…", hear)
        self.notify(f"Stored {plural(stored, 'correction')}. {REDO if stored else ''}".strip())
        self._load()


def _row(entry: ReviewItem) -> Content:
    wording = entry.wording
    mark, colour = ("!", "$text-warning") if wording.usable else ("✗", "$text-error")
    return Content.assemble(
        line(f"{mark} {wording.language} {', '.join(wording.flags)}", colour), "  ", line(entry.question.text)
    )
