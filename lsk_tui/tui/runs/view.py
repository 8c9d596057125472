"""What the Runs screen shows: the welcome, the list of runs, and one run as it goes on."""

from collections.abc import Mapping, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.containers import Container, Vertical, VerticalGroup, VerticalScroll
from textual.content import Content
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from lsk_tui.languages.registry import is_rtl, name_of
from lsk_tui.present import trace as words
from lsk_tui.text import duration, plural
from lsk_tui.tui.widgets.drawing import OUTCOMES, Fitted, bar, line, lines, percent, plain, wrapped
from lsk_tui.tui.widgets.main_screen import Menu
from lsk_tui.workflows.run.managing import RunDetail, RunRecord

STATES = {
    "running": ("▶", "$text-primary", "Press p to pause, or enter for the results so far."),
    "stopping": ("…", "$text-warning", "It stops at its next answer."),
    "paused": ("‖", "$text-warning", "Press r to resume, or enter for the results so far."),
    "interrupted": ("!", "$text-warning", "Its process ended early. Press r to resume."),
    "cancelled": ("–", "dim", "Its answers are kept. Press enter for the results, or r to resume."),
    "failed": ("✗", "$text-error", "Finished answers are kept. Press r to resume."),
    "done": ("✓", "$text-success", "Press enter for the results, t for the traces, or 4 to ask."),
}
NARROWEST_COLUMN = 23
LONGEST_TRACE = 4000
STEPS = (
    ("d", "Run the demo", "A small model in four languages. It takes about two minutes.", "demo"),
    ("i", "Import a file of questions", "CSV, Excel, JSON or Parquet.", "setup('import_questions')"),
    ("g", "Get a public dataset", "BLEnD, Social IQa or Global-MMLU.", "setup('get_dataset')"),
    ("4", "Ask a question", "In several languages at once. It needs no run.", "app.switch_mode('ask')"),
)


class RunList(Menu[RunRecord]):
    BORDER_TITLE = "Runs"

    def show_runs(self, runs: Sequence[RunRecord], run_id: int | None) -> None:
        draw = partial(_row, width=24 if self.screen.has_class("-wide") else 8)
        with self.prevent(Menu.OptionHighlighted):
            self.show(runs, draw, next((at for at, run in enumerate(runs) if run.id == run_id), 0))


def _row(run: RunRecord, width: int) -> Content:
    """A run's line in the list. Names come last, since they may be in any script."""
    mark, colour, _ = STATES[run.status]
    share = run.answers / (run.total or 1)
    about = plural(len(run.languages), "language") + ("" if run.reasoning else " · no reasoning")
    return Content.assemble(
        f"{'#' + str(run.id):>4} ",
        (f"{mark} {run.status:<12}", colour),
        bar(share, width),
        f" {int(100 * share):>3}%  ",
        line(f"{run.dataset} · {run.model}"),
        (f" · {run.control_label or about}", "dim"),
    )


class RunView(Vertical):
    """One run's pace, its progress in each language, and its latest trace."""

    def compose(self) -> ComposeResult:
        yield Static(id="pace")
        with Container(id="live"):
            with VerticalScroll(id="tallies", classes="pane"):
                yield Fitted(id="bars")
            with VerticalScroll(id="latest"):
                yield Static(id="asked")
                yield Fitted(id="reasoning")

    def show(self, run: RunRecord, detail: RunDetail, time_limit: float | None) -> None:
        """Show a run. `time_limit` is the seconds that it may still use, if it was given only so many."""
        self.query_one("#pace", Static).update(_pace(run, time_limit))
        self.query_one("#tallies").border_title = "Answers so far, and the share that is right"
        tall = self.screen.has_class("-tall") and self.screen.has_class("-wide")
        self.query_one("#bars", Fitted).show(partial(_tallies, detail, run.cells, 32 if tall else 4))
        self._show_latest(detail)

    def _show_latest(self, detail: RunDetail) -> None:
        pane = self.query_one("#latest")
        asked, reasoning = self.query_one("#asked", Static), self.query_one("#reasoning", Fitted)
        pane.display = detail.latest is not None
        if detail.latest is None:
            return
        trace = detail.latest
        outcome = line(words.verdict(trace), OUTCOMES[trace.outcome])
        title = line(f"Latest trace · {name_of(trace.language)} · key {words.key(trace, words.BRIEF)}")
        pane.border_title = Content.assemble(" ", title, " ", outcome, " ")
        asked.update(line(trace.question.text[:LONGEST_TRACE], "bold"))
        text = (words.reasoning(trace) or trace.thinking or trace.answer.stated or "")[:LONGEST_TRACE]
        said = text or "The model answered without reasoning."
        reasoning.show(lambda width: plain(wrapped(said, width), "" if text else "dim"))
        reasoning.styles.text_align = "right" if text and is_rtl(trace.language) else "left"


def _pace(run: RunRecord, time_limit: float | None) -> Content:
    _, colour, advice = STATES[run.status]
    parts = [f"{run.answers:,} of {plural(run.total, 'answer')}"]
    if rate := run.tokens_per_second:
        parts.append(f"{rate:,.0f} tokens/s")
    if left := run.seconds_left:
        limited = time_limit is not None and time_limit < left
        parts.append(f"{duration(max(0, time_limit or 0) if limited else left)} left")
    elif run.seconds:
        parts.append(f"took {duration(run.seconds)}")
    if run.source == "imported":
        parts.append("imported")
    message = [plain(run.message, colour)] if run.message else []
    return lines([line(" · ".join(parts), "bold"), *message, line(advice, "dim")])


def _tallies(detail: RunDetail, planned: Mapping[str, int], rows: int, width: int) -> Content:
    """Each language's progress and accuracy, in enough columns to take `rows` lines if they fit."""
    tallies = detail.tallies
    columns = max(1, min(-(-len(tallies) // rows), (width + 3) // (NARROWEST_COLUMN + 3)))
    each, digits = (width + 3) // columns - 3, len(f"{max(planned.values(), default=0):,}")
    cells = []
    for code, tally in tallies.items():
        count = f" {tally.cells:>{digits},}" + (f"/{planned[code]:<{digits},}" if each > 34 else "")
        right = f" {percent(tally.accuracy):>4}"
        progress = bar(tally.cells / (planned[code] or 1), max(0, each - 11 - len(count + right)))
        cells.append(Content.assemble(f"{name_of(code):<10.10} ", progress, (count, "dim"), right))
    height = -(-len(cells) // columns)
    return lines(Content("   ").join(cells[row::height]) for row in range(height))


class Welcome(Container):
    """What a store with no run offers. Each option's id is an action of the Runs screen."""

    def compose(self) -> ComposeResult:
        with VerticalGroup():
            yield Static("In which languages is your model weaker, and why?", classes="heading")
            yield Static(
                "lsk asks it the same questions in many languages, and compares the answers.", classes="muted"
            )
            yield OptionList(classes="pane")

    def show(self, datasets: Sequence[str]) -> None:
        run = ("n", "Start a run", f"On {', '.join(datasets)}.", "setup('new_run')")
        options = self.query_one(OptionList)
        options.border_title = "Start here"
        options.clear_options()
        for key, title, about, action in (run, *STEPS) if datasets else STEPS:
            heading = Content.assemble((f"{key}  ", "bold $text-accent"), (title, "bold"))
            options.add_option(Option(heading + "\n   " + line(about, "dim"), action))
        options.highlighted = 0
