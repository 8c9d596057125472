"""Made-up reports, and a page as a reader gets it."""

from dataclasses import replace
from html.parser import HTMLParser

from lsk_tui.analysis.gaps.answers import by_language, guessing
from lsk_tui.analysis.records import Findings
from lsk_tui.analysis.routing.results import LanguageResult, MethodResult, Report, Verdict
from lsk_tui.analysis.routing.verdict import judge
from lsk_tui.conditions import Conditions
from lsk_tui.present.report import to_json, verdict
from lsk_tui.records import Difference, Estimate


def made_up_report(model="toy", finding="helps", p=0.01, languages=("en", "de"), **changes):
    best = MethodResult(0.6, 0.5, 0.7, None, 1.0, None, 0, {"en": 100}, 100)
    auto = MethodResult(0.7, 0.6, 0.8, Difference(0.1, 0.02, 0.18, p), 1.0, None, 0, {"de": 100}, 100)
    findings = Findings(
        *(1, "customs", model, Conditions(), "en", 500, 0.25),
        accuracy=dict.fromkeys(languages[:1], Estimate(0.6, 0.55, 0.65)),
        asked=dict.fromkeys(languages[:1], 500),
        **{name: {} for name in ("gaps", "consistency", "calibration", "by", "stale", "unsound")},
        **dict.fromkeys(("fields", "steps"), ()),
    )
    report = Report(
        **dict.fromkeys(("folds", "curve", "reasoning_effect", "transfer")),
        **dict.fromkeys(("clusters", "sweep", "paper_differences"), ()),
        **{"run_id": 1, "dataset": "customs", "model": model, "reasoning": True, "embedder": "none"},
        **{"questions": 100, "groups": 100, "total": 500, "chance": 0.25, "noise": 0},
        **{"left_out": {}, "experts": {}, "picks": {}, "router": "a router", "clustering": "k-means 12"},
        verdict=Verdict(finding, "en"),
        findings=findings,
        methods={"best-language": best, "auto": auto},
        languages={code: LanguageResult(500, {}) for code in languages},
    )
    return replace(report, **changes)


def headline(report):
    first = verdict(report)[0]
    return first.lead + first.text


def verdict_on(study, languages=None):
    """The verdict on a study and its cautions, as the report record has them."""
    report = made_up_report(
        verdict=judge(study, languages or {}),
        methods={name: study.result(name) for name in study.names()},
        questions=len(study.held_out),
        groups=study.held_out.group_count,
    )
    findings = replace(report.findings, guessing=guessing(by_language(study.matrix)))
    return to_json(replace(report, findings=findings, languages=languages or {}))["verdict"]


class Page(HTMLParser):
    """`tags` are (name, attributes), `rows` the text of each table row's cells, `text` all that shows."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.rows, self._pieces, self._open = [], [], [], set()
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self._open.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        self._open.discard(tag)

    def handle_data(self, data):
        if "head" not in self._open:
            self._pieces.append(data)
        if self._open & {"td", "th"} and "svg" not in self._open:
            self.rows[-1][-1] += data.strip("\n")

    def row(self, first, occurrence=0):
        return [row for row in self.rows if row[0] == first][occurrence]
