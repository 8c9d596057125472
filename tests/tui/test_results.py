"""The Results screen, on a made-up study in which each topic has a planted expert."""

from pathlib import Path

from lsk_tui.store import runs
from tests.support import study
from tests.support.pages import headline
from tests.support.screens import prose, studied
from tests.support.tui import messages, opened, paste, press, shown, until


async def test_verdict_heat_map_and_the_traces_of_a_cell(ws):
    made = studied(ws)
    answers = runs.size(ws.store, made.run.id)
    async with opened(ws, "results") as pilot:
        app, screen = pilot.app, pilot.app.screen
        report = screen.report
        assert f"{report.languages['en'].accuracy.value:.1%} right in English" in shown(app)
        gaps = [row for row in shown(app).splitlines() if "●" in row and "│" in row[1:-1]]
        assert len(gaps) == len(report.findings.gaps)
        await press(pilot, "b", "enter")
        assert "By topic" in shown(app)
        await press(pilot, "tab")
        assert headline(report).partition(")")[0] in prose(shown(app))
        auto = next(row for row in shown(app).splitlines() if "│ auto  " in row)
        assert "●" in auto
        assert f"{100 * report.methods['auto'].accuracy:.1f} (" in auto

        await press(pilot, "tab")
        assert shown(app).count("*") == 1 + 4  # the legend, and an expert for each cluster
        await press(pilot, "j", "l")
        cell = report.clusters[1].cells["ar"]
        assert f"{cell.right} of {cell.count} " in shown(app)
        await press(pilot, "enter")
        await until(pilot, lambda: app.screen.found and app.screen.found.wanted.within)
        assert len(app.screen.found.ids) == cell.count
        assert app.screen.found.wanted.languages == ("ar",)

        await press(pilot, "escape", "o")
        assert "% right on held-out questions" in shown(app)
        await press(pilot, "minus")
        assert (screen.report.clustering, len(screen.report.clusters)) == ("k-means 3", 3)
        await press(pilot, "c", "end", "k", "enter")
        assert "HDBSCAN · * best language" in shown(app)
        await press(pilot, "tab")
        assert "Bengali" in shown(app)
        usual = screen.report.folds
        await press(pilot, "f")
        assert bool(screen.report.folds) != bool(usual)
        await press(pilot, "f")
        assert bool(screen.report.folds) == bool(usual)
    assert runs.size(ws.store, made.run.id) == answers


async def test_two_runs_are_compared_and_a_report_is_exported(ws):
    made = studied(ws, 28)
    study.add_run(ws.store, made.dataset, made.question_ids, model="[b]other")
    async with opened(ws, "results", (120, 40)) as pilot:
        app = pilot.app
        after = app.screen.found.accuracy["en"].value
        await press(pilot, "v", "enter")
        assert "[b]other against toy-model" in shown(app)
        english = next(row for row in shown(app).splitlines() if "│ English " in row and "●" in row)
        assert f"→ {100 * after:.0f}" in english
        await press(pilot, "l")
        await paste(pilot, "a few")
        await press(pilot, "enter")
        assert "must be a number" in messages(app)[0]
        await press(pilot, "l", "enter")
        assert "is undecided" in shown(app) and "3 points" in shown(app)
        await press(pilot, "w")
        assert "Right in toy-model, wrong in [b]other" in shown(app)
        await press(pilot, "escape", "ctrl+r", "j", "enter")
        await press(pilot, "x", "enter")
    assert "toy-model" in Path("report-1.html").read_text()


async def test_it_says_what_to_do_with_no_run_and_with_no_embedder(ws):
    async with opened(ws, "results") as pilot:
        await press(pilot, "tab", "c", "a", "v", "x")
        assert "Press 1 to start a run or the demo." in shown(pilot.app)
        made = study.fill(ws.store, 12)
        await press(pilot, "r")
        assert "% right in English" in shown(pilot.app)
        await press(pilot, "end")
        assert "5 to see what is missing" in prose(shown(pilot.app))
        study.embed_by_topic(ws, made)
        await press(pilot, "r")
        await press(pilot, "tab")
        assert "best-language" in shown(pilot.app)
