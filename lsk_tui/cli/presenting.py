"""The options that say how a result is worked out and shown, and showing it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from lsk_tui.cli.options import Clustering, Clusters, Embedder, Json, Ws
from lsk_tui.cli.output import drive, print_document, say, write_json
from lsk_tui.present.document import Document

if TYPE_CHECKING:
    from lsk_tui.analysis.comparison import Comparison
    from lsk_tui.analysis.routing.results import ReportOptions
    from lsk_tui.store.tables import RunRow


@dataclass(frozen=True)
class RoutingOptions:
    folds: Annotated[
        int | None,
        Option(
            min=1,
            max=100,
            help="Test routing in N folds, or with 1 on the test split. "
            "Default: up to 5, unless the dataset has its own split.",
        ),
    ] = None
    clusters: Clusters = None
    clustering: Clustering = "kmeans"
    embedder: Embedder = None

    def report_options(self, **others: Any) -> "ReportOptions":
        """These options as a report takes them, together with some others."""
        from lsk_tui.analysis.routing.results import ReportOptions

        return ReportOptions(**vars(self), **others)


@dataclass(frozen=True)
class Output:
    """The options that say in which form a result is wanted."""

    as_json: Json = False
    html: Annotated[
        Path | None, Option(metavar="FILE", dir_okay=False, help="Also write a self-contained page.")
    ] = None

    def __post_init__(self) -> None:
        """Refuse a page that cannot be written now, since the work may take days."""
        if self.html:
            from lsk_tui.datasets.tables.writing import check_target

            check_target(self.html)

    def present(self, shown: Document, record: Callable[[], object], page: Document | None = None) -> None:
        """Print a document, or its `record` as JSON. Any web page holds it too, or the fuller `page`."""
        if self.html:  # first, since a pager that quits ends the command
            from lsk_tui.present.html.rendering import write_page

            write_page(page or shown, self.html)
            say(f"Wrote {self.html}.")
        if self.as_json:
            write_json(record())
        else:
            print_document(shown)

    def comparison(self, found: "Comparison") -> None:
        from lsk_tui.present.comparison import document, to_json

        page = document(found, details=True) if self.html else None
        self.present(document(found), lambda: to_json(found), page)


@dataclass(frozen=True)
class ReportOutput(Output):
    """Also the options that say how much of a report is wanted."""

    details: Annotated[bool, "Add each language's figures, calibration and the routing methods."] = False
    paper: Annotated[bool, "Add the paper's clusters, sweep and learning curve."] = False

    def report(self, ws: Ws, run: "RunRow", options: "ReportOptions") -> None:
        """Work out as much of the report as is shown. Choosing a clustering asks for the clusters."""
        paper = self.paper or options.chooses_clusters
        everything = paper or self.as_json or self.html is not None
        if len(run.languages) == 1 and not (everything or options.map):
            self.findings(ws, run, options)
            return
        from lsk_tui.present.html.rendering import report_page
        from lsk_tui.present.report import document, to_json
        from lsk_tui.workflows.results.report import build_report

        found = drive(build_report(ws, run, replace(options, experiments=everything, heat_map=everything)))
        shown = document(found, details=self.details, whole_story=paper)
        self.present(shown, lambda: to_json(found), report_page(ws, found) if self.html else None)

    def findings(self, ws: Ws, run: "RunRow", options: "ReportOptions") -> None:
        from lsk_tui.present.findings import document
        from lsk_tui.workflows.results.findings import build_findings

        found = build_findings(ws, run, options.by)
        self.present(document(found, details=self.details or self.html is not None), found.to_json)
