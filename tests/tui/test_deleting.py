from lsk_tui.store import questions
from tests.support import study
from tests.support.engines import add_questions
from tests.support.tui import opened, press, shown, until


async def test_a_dataset_is_deleted_only_after_a_yes(ws):
    add_questions(ws, 2, "alpha")
    study.fill(ws.store, 3, ("en",))
    async with opened(ws) as pilot:
        await press(pilot, "X")
        await press(pilot, "enter")
        assert "Delete customs: 3 questions" in shown(pilot.app)
        await press(pilot, "enter")
        assert len(questions.datasets(ws.store)) == 2
        await press(pilot, "X")
        await press(pilot, "enter", "y")
        await until(pilot, lambda: "Start a run" in shown(pilot.app))
        assert [row.name for row, _ in questions.datasets(ws.store)] == ["alpha"]
