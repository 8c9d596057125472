from dataclasses import replace
from pathlib import Path

import pytest

from lsk_tui.analysis.comparison import side_by_side
from lsk_tui.analysis.routing.results import (
    CurvePoint,
    LearningCurve,
    ReasoningEffect,
    ReportOptions,
    Transfer,
)
from lsk_tui.errors import LskError
from lsk_tui.events import finish
from lsk_tui.present import comparison
from lsk_tui.present.html.rendering import report_page, write_page
from lsk_tui.records import Difference
from lsk_tui.workflows.results.report import build_report
from tests.support import study
from tests.support.pages import Page, headline, made_up_report

PATH = Path("page.html")
EXTRAS = {
    "picks": {"en": 30, "none": 10},
    "transfer": Transfer("theirs", "blend", "llama", 7, 3),
    "reasoning_effect": ReasoningEffect(
        2, 90, {"english": Difference(0.05, 0.01, 0.09, 0.02)}, {"de": Difference(-0.02, -0.06, 0.02, 0.3)}
    ),
    "curve": LearningCurve((CurvePoint(100, 0.61, 0.6), CurvePoint(400, 0.7, 0.6)), True, "Answer more."),
}
METHODS = "Ways to choose the language"


def page_of(workspace, report):
    write_page(report_page(workspace, report), PATH)
    return Page(PATH)


def report_on(workspace, questions, languages, **names):
    made = study.fill(workspace.store, questions, languages, **names)
    study.embed_by_topic(workspace, made)
    return finish(build_report(workspace, made.run, ReportOptions(clusters=4)))


def assert_inert(page):
    assert not {tag for tag, _ in page.tags} & {"script", "link", "img", "iframe", "a", "object"}
    assert not [key for _, attrs in page.tags for key in attrs if key in ("src", "href") or key[:2] == "on"]
    (policy,) = (attrs["content"] for _, attrs in page.tags if "http-equiv" in attrs)
    assert policy.startswith("default-src 'none'; style-src 'unsafe-inline'")
    assert "\x1b" not in page.text and "\u202e" not in page.text


def test_the_page_shows_the_reports_own_figures(workspace):
    report = report_on(workspace, 80, ("en", "ar", "de"))
    page = page_of(workspace, report)
    assert page.text.index(headline(report).replace("`", "")) < page.text.index(METHODS)
    for name in ("english", "lsk", "auto"):
        method = report.methods[name]
        assert (
            page.row(name)[2]
            == f"{100 * method.accuracy:.1f} ({100 * method.low:.1f} to {100 * method.high:.1f})"
        )
    for cluster in report.clusters:
        cells = [
            f"{100 * c.accuracy:.0f}{'*' * (code == cluster.expert)}" for code, c in cluster.cells.items()
        ]
        assert page.row(str(cluster.number))[1:6] == [
            cluster.theme.label,
            str(len(cluster.training_ids)),
            *cells,
        ]
    assert page.row("Arabic")[5].startswith(f"{100 * report.gaps['ar'].value:+.1f} (")
    assert page.text.index(METHODS) < page.text.index("The paper's experiments") < page.text.index("Table 1")
    assert page.row("Arabic", -1)[4] == f"{100 * report.languages['ar'].unanswered:.1f}"
    assert page.row("lsk-top3")[2].startswith(f"{100 * report.methods['lsk-top3'].accuracy:.1f}")
    assert [row[0] for row in page.rows if len(row) == 7 and "means" in row[0]][:2] == [
        "k-means 12",
        "k-means 48",
    ]
    assert all(sentence in page.text for sentence in report.paper_differences)
    directions = {
        (attrs["lang"], attrs["dir"]) for tag, attrs in page.tags if tag == "div" and "lang" in attrs
    }
    assert directions == {("ar", "rtl"), ("en", "ltr"), ("de", "ltr")}


def test_others_text_stays_text(workspace):
    report = report_on(workspace, 1, ("en", "ar"), model=study.HOSTILE, dataset='"><img src=x onerror=y>')
    page = page_of(workspace, report)
    assert_inert(page)
    assert "<script>alert(1)</script>" in page.text.partition("Example traces")[2]
    write_page(comparison.document(side_by_side([replace(report, **EXTRAS)]), details=True), PATH)
    assert_inert(Page(PATH))
    assert '"><img src=x onerror=y>' in Page(PATH).text


@pytest.mark.parametrize(("questions", "languages"), [(1, ("en",)), (3, ("en", "de")), (30, ("de",))])
def test_small_reports_have_a_page(workspace, questions, languages):
    report = report_on(workspace, questions, languages)
    page = page_of(workspace, report)
    assert (headline(report).replace("`", "") in page.text) == (len(languages) > 1)
    assert (METHODS in page.text) == (questions > 1)
    assert ("Clusters by language" in page.text) == (len(languages) > 1)


def test_picks_transfer_reasoning_and_the_curve(workspace):
    page = page_of(workspace, made_up_report(**EXTRAS))
    assert page.row("picked by the model")[2] == "en\xa030, none\xa010"
    assert page.row("all in German")[2] == "-2.0 (-6.0 to +2.0)"
    assert "the map theirs, of llama on blend" in page.text
    assert "auto 70.0" in page.text and "Answer more." in page.text
    assert "There is no reply text to show." in page.text


def test_a_dot_lies_where_the_axis_says(workspace):
    page = page_of(workspace, made_up_report())
    # The axis runs from 20 to 80 within margins of 5%; the methods get 60% and 70%.
    assert [attrs["cx"] for tag, attrs in page.tags if tag == "circle"] == ["65.0%", "80.0%"]


def test_the_store_is_never_overwritten(workspace):
    study.fill(workspace.store, 1)
    with pytest.raises(LskError, match="is a store"):
        write_page(report_page(workspace, made_up_report()), Path("lsk.db"))
    assert Path("lsk.db").read_bytes().startswith(b"SQLite")
