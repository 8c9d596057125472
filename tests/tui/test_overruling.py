from pathlib import Path

from tests.support.tui import opened, paste, press, shown


async def test_a_grade_is_overruled_and_restored_in_place(workspace, lsk):
    Path("q.csv").write_text("id,question,answer\n1,Who wrote it?,Ada\n2,Where is it?,Rome\n")
    Path("a.csv").write_text("id,language,answer\n1,en,Ada\n2,en,The eternal city\n")
    lsk("import", "q.csv", "--name", "quiz")
    lsk("import-answers", "a.csv", "--dataset", "quiz", "--model", "m")
    async with opened(workspace, "traces") as pilot:
        await press(pilot, "down", "enter")
        assert "key Rome" in shown(pilot.app) and "matches no accepted answer" in shown(pilot.app)
        await press(pilot, "o")
        assert "right: by your ruling" in shown(pilot.app)
        await press(pilot, "o")
        assert "✗ wrong" in shown(pilot.app) and "The eternal city" in shown(pilot.app)
        await press(pilot, "K", "enter")
        await paste(pilot, "Rome | The eternal city")
        await press(pilot, "enter")
        assert "✓ right" in shown(pilot.app)
