"""The Ask screen: a conversation with a model that stays loaded."""

from dataclasses import replace
from itertools import count
from typing import Any, ClassVar

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalGroup, VerticalScroll
from textual.widgets import Static

from lsk_tui.errors import LskError
from lsk_tui.events import Event
from lsk_tui.present.turn import answer_of, speaks_for_itself
from lsk_tui.records import Wording
from lsk_tui.translation.translator import NotInstalledError
from lsk_tui.tui.ask.widgets import Composer, History, TurnView, settings_fields, settings_line
from lsk_tui.tui.shell import Stopped, UseMap, as_job, flow
from lsk_tui.tui.widgets.dialogs import Confirm
from lsk_tui.tui.widgets.drawing import plain
from lsk_tui.tui.widgets.forms import Form, LanguagePicker, language_remarks
from lsk_tui.tui.widgets.main_screen import MainScreen
from lsk_tui.workflows.ask import turns
from lsk_tui.workflows.ask.asking import Asker, Loading
from lsk_tui.workflows.ask.query import Query, usual_model
from lsk_tui.workflows.ask.replies import Words
from lsk_tui.workflows.ask.turns import Turn
from lsk_tui.workflows.assets import pull_all
from lsk_tui.workflows.data.managing import forget_conversation
from lsk_tui.workflows.data.stored import example
from lsk_tui.workflows.inventory import inventory
from lsk_tui.workflows.traces.finding import dataset_of

WELCOME = """\
Type a question below and press enter.
After a run, it is asked in the language that suits it best.

ctrl+g fills in an example from the current run.
ctrl+l asks in several languages at once.
ctrl+o sets the model, a system prompt and thinking."""


class AskScreen(MainScreen):
    CSS_PATH = "ask.tcss"
    AUTO_FOCUS = "TextArea"
    HELP = """\
Type a question, in English or another of lsk's languages, with or without choices. If a run has made a \
map of which language suits which question, the model is asked in that language, and the answer comes \
back in yours. Tick several languages (ctrl+l) to see where they disagree.

The next question is a follow-up, and stays in the conversation's language. Start a new conversation to \
have the language chosen afresh. While you type, digits and letters go into the field: press esc first to \
use them as keys."""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop", tooltip="Stop the answer"),
        Binding("escape", "back", show=False),
        Binding("ctrl+n", "new", "New", tooltip="Start a new conversation"),
        Binding("ctrl+l", "languages", "Languages", tooltip="Force a language, or ask in several at once"),
        Binding("ctrl+o", "options", "Settings", tooltip="Choose the model, system prompt and more"),
        Binding("ctrl+f", "history", "History", priority=True, tooltip="Find an earlier conversation"),
        Binding("ctrl+g", "example", "Example", tooltip="Fill in a question from the current run"),
        Binding("y", "copy", "Copy", show=False, tooltip="Copy the last answer with its reasoning"),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", show=False, priority=True),
    ]
    composer = getters.query_one(Composer)

    def __init__(self) -> None:
        super().__init__()
        self.usual = Query("")
        """The settings of the next question. With no model of its own, it takes the default one."""
        self.last: Turn | None = None
        self._asker = Asker(self.workspace)
        self.lsk.in_use.callback(self._asker.close)
        self._examples = count()

    def body(self) -> ComposeResult:
        with Horizontal():
            yield History(classes="pane")
            with Vertical(id="talk"):
                yield Static(id="settings")
                with VerticalScroll(id="transcript"), VerticalGroup(id="turns"):
                    yield Static(plain(WELCOME), classes="empty")
                yield self.status
                yield Composer()

    def on_mount(self) -> None:
        self.query_one("#transcript").anchor()
        self.composer.border_subtitle = plain(" esc, then 1-5 for other screens ")
        self._went_on(None)

    def keep_up(self) -> None:
        self._set(self.usual)

    def _set(self, usual: Query) -> None:
        self.usual = usual
        self.query_one("#settings", Static).update(settings_line(self._complete()))

    def _complete(self) -> Query:
        model = self.usual.model or usual_model(self.workspace, self.usual.map, any_on_disk=True)
        translator = self.usual.translator or self.workspace.settings.translator
        return replace(self.usual, model=model, translator=translator)

    def _went_on(self, last: Turn | None) -> None:
        self.last = last
        self.composer.invite(follow_up=last is not None)
        self.query_one(History).show_turns(turns.history(self.workspace))

    async def on_use_map(self, event: UseMap) -> None:
        """Ask with this map, starting with a question that it was not trained on."""
        self._set(replace(self.usual, map=event.name, languages=()))
        if not self.status.working:
            await (self.action_new() if self.composer.wording.question else self.action_example())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        idle = not self.status.working
        return {"stop": not idle, "new": idle, "example": idle, "history": idle}.get(action, True)

    async def action_ask(self) -> None:
        wording, query = self.composer.wording, self._complete()
        if self.status.working or not wording.question:
            return
        if query.model is None:
            self.notify("There is no model on disk. Choose one here, and it is fetched when you ask.")
            self.action_options()
            return
        conversation = self.last.conversation if self.last else None
        query = replace(query, question=wording.question, choices=wording.choices, conversation=conversation)
        self.composer.fill(Wording(""))
        self._answer(query, wording, await self._add_view(wording))
        self.set_focus(self.composer.question)

    @flow
    async def _answer(self, query: Query, wording: Wording, view: TurnView) -> None:
        def hear(event: Event) -> None:
            view.hear(event)
            self.status.show(event)
            if isinstance(event, Loading):
                self.status.say(f"Loading {event.model}… (esc stops)")
            elif isinstance(event, Words):
                self.status.say("Answering… (esc stops)")

        try:
            turn = await self.status.follow(self._asker.ask(query), "Getting ready… (esc stops)", hear)
            view.finish(turn)
            self._went_on(turn)
        except (LskError, Stopped) as error:
            view.fail(error)
            if not self.composer.wording.question:
                self.composer.fill(wording)
            if isinstance(error, NotInstalledError) and self.is_active:
                await self._fetch(error.names)

    async def _fetch(self, names: tuple[str, ...]) -> None:
        await Confirm("Fetch what is missing?", f"This needs {', '.join(names)}.", "Fetch").ask()
        await self.status.follow(pull_all(self.workspace, names), "Fetching…")
        self.notify("Fetched. Press enter to ask again.")

    async def _add_view(self, wording: Wording) -> TurnView:
        view, transcript = TurnView(wording), self.query_one("#transcript")
        self.add_class("-talking")
        await self.query_one("#turns").mount(view)
        transcript.scroll_end(animate=False)
        return view

    def action_stop(self) -> None:
        self.status.stop()

    def action_back(self) -> None:
        from_history = self.has_class("-history")
        self.remove_class("-history")
        self.set_focus(self.composer.question if from_history else self.query_one("#transcript"))

    def action_page(self, direction: int) -> None:
        pane = self.query_one(History if self.has_class("-history") else "#transcript")
        (pane.action_page_up if direction < 0 else pane.action_page_down)()

    async def action_new(self) -> None:
        await self.query(TurnView).remove()
        self.remove_class("-talking", "-history")
        self._went_on(None)
        self.set_focus(self.composer.question)

    async def action_example(self) -> None:
        run = self.lsk.current_run()
        if run is None:
            self.notify("Examples come from a run's questions, and there is no run yet.")
            return
        await self.action_new()
        question = example(self.workspace, dataset_of(self.workspace, run), next(self._examples))
        self.composer.fill(Wording(question.text, tuple(question.choices)))

    def action_options(self) -> None:
        offered, query = inventory(self.workspace), self._complete()
        query = replace(query, model=query.model or offered.models[0].name)
        form = Form[dict[str, Any]]("How to ask", "Apply", settings_fields(offered, query))
        form.then(lambda values: self._set(replace(query, **values)))

    def action_languages(self) -> None:
        message = "Tick one to force it, several to compare them, or none to let the map choose."
        remarks = language_remarks(inventory(self.workspace), self._complete().translator or "")
        picker = LanguagePicker(message, self.usual.languages, remarks)
        picker.then(lambda codes: self._set(replace(self.usual, languages=codes)))

    def action_history(self) -> None:
        if self.has_class("-history"):
            self.action_back()
        else:
            self.add_class("-history")
            self.set_focus(self.query_one(History))

    async def on_option_list_option_selected(self) -> None:
        if self.status.working or not (chosen := self.query_one(History).chosen):
            return
        await self.action_new()
        for turn in turns.conversation(self.workspace, chosen[0].conversation):
            (await self._add_view(Wording(turn.question, turn.choices))).replay(turn)
            self.last = turn
        self.composer.invite(follow_up=True)

    @flow
    async def action_forget(self) -> None:
        if self.status.working or not (chosen := self.query_one(History).chosen):
            return
        await Confirm("Forget it?", "The conversation is deleted for good.", "Forget").ask()
        await self.run_job(as_job(forget_conversation, self.workspace, chosen[0].conversation))
        if self.last and self.last.conversation == chosen[0].conversation:
            await self.action_new()
        self._went_on(self.last)

    def action_copy(self) -> None:
        if self.last:
            reply = self.last.reply
            answer = answer_of(reply) if reply.answer and not speaks_for_itself(self.last) else ""
            self.app.copy_to_clipboard(plain(f"{reply.opener}{reply.reasoning}\n\n{answer}".strip()).plain)
            self.notify("Copied the answer and its reasoning.")
