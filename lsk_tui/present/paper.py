"""What is said about the paper's method: its map, clusters and experiments."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from lsk_tui.analysis.matrix import ENOUGH_CELLS
from lsk_tui.analysis.routing.clusters import clustering_name
from lsk_tui.analysis.routing.language_map import LanguageMap
from lsk_tui.analysis.routing.results import ClusterResult, Report
from lsk_tui.analysis.routing.router import KINDS
from lsk_tui.languages.countries import place_name
from lsk_tui.languages.registry import name_of
from lsk_tui.present.document import Block, Cell, Chart, Column, Row, Section, Sentence, Table, columns
from lsk_tui.present.figures import percent, whole
from lsk_tui.text import plural

SHOWN_CLUSTERS = 24
DIFFERENCES = "How this differs from the paper's set-up"
CLUSTER_COLUMNS = Column("#"), Column("questions"), Column("expert", words=True)
THEME = Column("theme", words=True)
EXPERTS = Sentence("How many clusters each language is the expert of. Experts vary by luck too.", "soft")


@dataclass(frozen=True)
class Shading:
    """The heat map's range of accuracies."""

    low: float
    high: float

    def of(self, accuracy: float) -> float:
        return (accuracy - self.low) / (self.high - self.low) if self.high > self.low else 0.5


def shading(clusters: Sequence[ClusterResult], *, held_out: bool = False) -> Shading:
    cells = (cell for it in clusters for cell in (it.held_out if held_out else it.cells).values())
    known = [cell.right / cell.count for cell in cells if cell.count]
    return Shading(min(known, default=0), max(known, default=1))


def method_row(name: str, *cells: Cell) -> Row:
    if name == "oracle":
        return Row(["oracle (ceiling)", *cells], "soft")
    return Row([name, *cells], "strong" if name == "auto" else "")


def sections(report: Report) -> Iterator[Section]:
    for part in (_clusters, _asked_in, _sweep, _curve, _reasoning):
        yield from part(report)
    yield Section(DIFFERENCES, [Sentence(f"- {sentence}") for sentence in report.paper_differences])


def _places(language_map: LanguageMap) -> Iterator[Sentence]:
    """For a map that routes by place: each language's places."""
    router, found = language_map.router, defaultdict(list)
    if table := router.table:
        best = router.orders(router.scored(table.advantages, table.local))[:, 0]
        for place, column, questions in zip(table.places, best, table.questions, strict=True):
            if place and questions:
                found[language_map.languages[column]].append(place_name(place))
    yield from (Sentence(f"{name_of(code)}: {', '.join(sorted(names))}.") for code, names in found.items())


def map_sections(language_map: LanguageMap) -> Iterator[Section]:
    origin, router, languages = language_map.origin, language_map.router, language_map.languages
    if not language_map.advises:
        source = name_of(origin.source_language)
        use = f"A map needs {ENOUGH_CELLS} training questions to give advice, so `lsk ask` uses {source}."
    elif router.routes:
        use = (
            f"`lsk ask` routes by {KINDS[router.features.kind]}, which gained {100 * router.gain:.1f} "
            "points in cross-validation. `lsk report` tests it on held-out questions."
        )
    else:
        best = name_of(languages[router.order[0]])
        use = f"No router clearly beat the best single language, so `lsk ask` uses {best}."
    yield Section(
        f"Map {language_map.name}: {origin.model} on {plural(origin.questions, 'training question')} "
        f"of {origin.dataset}, in {plural(len(languages), 'language')}.",
        [Sentence(use), *_places(language_map)],
    )
    clusters, rows = language_map.clusters, []
    for label, theme in enumerate(language_map.themes):
        size, expert = (clusters.labels == label).sum(), languages[clusters.orders[label, 0]]
        rows.append(Row([str(label + 1), whole(size or origin.questions), name_of(expert), theme.label]))
    title = f"The paper's map ({clustering_name(origin.clustering, origin.clusters)})"
    yield Section(title, [Table([*CLUSTER_COLUMNS, THEME], rows)])


def unclustered(report: Report) -> list[Sentence]:
    if not report.noise:
        return []
    if len(report.clusters) == 1 and report.noise == len(report.clusters[0].training_ids):
        return [Sentence("HDBSCAN found no clusters, so all questions count as one.", "caution")]
    return [Sentence(f"In no cluster: {plural(report.noise, 'training question')}.", "caution")]


def _clusters(report: Report) -> Iterator[Section]:
    if not report.clusters or len(report.languages) == 1:
        return
    rows = []
    for it in report.clusters[:SHOWN_CLUSTERS]:
        scores = (percent(cells[it.expert].accuracy) for cells in (it.cells, it.held_out))
        size = whole(len(it.training_ids))
        rows.append(Row([str(it.number), size, name_of(it.expert), *scores, it.theme.label]))
    table = Table(columns(*CLUSTER_COLUMNS, "% right\ntraining", "% right\nheld out", THEME), rows)
    more = len(report.clusters) - len(rows)
    rest = [Sentence(f"And {plural(more, 'smaller cluster')}: see --json or --html.", "soft")] * bool(more)
    blocks: list[Block] = [Chart("clusters", report, [table, *rest]), *unclustered(report)]
    yield Section(f"Clusters by language ({report.clustering})", blocks, "Table 1")
    experts = {row.name: row.experts for row in report.sweep if row.experts and row.name != report.clustering}
    fold = [Sentence("The other clusterings are of the first fold.", "soft")] * bool(report.folds and experts)
    blocks = [EXPERTS, *fold, shares({report.clustering: report.experts} | experts)]
    yield Section("Languages across clusters", blocks, "Figures 5 and 7 to 9")


def _asked_in(report: Report) -> Iterator[Section]:
    rows = {"picked by the model": report.picks} if report.picks else {}
    if len(report.languages) > 1:
        routers = "country", "lsk", "auto"
        rows |= {name: it.languages for name, it in report.methods.items() if name in routers}
    if rows:
        picks = " The model's picks count every question that it was asked about." if report.picks else ""
        about = Sentence(f"How many held-out questions each method sent to each language.{picks}", "soft")
        yield Section("Languages asked in", [about, shares(rows)], "Figure 12" if report.picks else "")


def _sweep(report: Report) -> Iterator[Section]:
    if report.sweep:
        titles = columns("clustering", "clusters", "noise")
        titles += [Column("lsk (95%)", plot=True), Column("lsk-top3 (95%)", plot=True)]
        rows = [
            Row([it.name, f"{it.clusters or 'none'}", percent(it.noise), it.lsk, it.top3])
            for it in report.sweep
        ]
        table = Table(titles, rows, ("best-language", report.methods["best-language"].accuracy))
        legend = {"noise": "training questions in no cluster"}
        yield Section("The paper's method under other clusterings, in %", [table], "Figure 4", legend)


def _curve(report: Report) -> Iterator[Section]:
    if report.curve and (points := report.curve.points):
        rows = [Row([whole(it.questions), percent(it.auto), percent(it.best_language)]) for it in points]
        table = Table(columns("training questions", "auto", "best-language"), rows)
        title = f"Learning curve{' on the first fold' if report.folds else ''}: held-out accuracy in %"
        yield Section(title, [Chart("curve", points, [table]), Sentence(report.curve.advice)])


def _reasoning(report: Report) -> Iterator[Section]:
    if effect := report.reasoning_effect:
        rows = [method_row(name, gain) for name, gain in effect.methods.items()]
        rows += [Row([f"all in {name_of(code)}", gain]) for code, gain in effect.languages.items()]
        table = Table(columns("method or language", Column("points (95%)", plot=True)), rows)
        against = f"against run {effect.other_run}, {plural(effect.questions, 'shared question')}"
        yield Section(f"With reasoning minus without ({against})", [table], "Figure 10")


def shares(rows: Mapping[str, Mapping[str, int]]) -> Chart:
    """Labelled counts by language code, where "none" stands for no language."""
    sentences = []
    for label, counts in rows.items():
        listed = ", ".join(f"{code if code == 'none' else name_of(code)} {n:,}" for code, n in counts.items())
        sentences.append(Sentence(f"{label}: {listed}."))
    return Chart("shares", rows, sentences)
