"""How often the verdict claims a gain that is not there or denies one that is, and intervals hold the truth.

python -m benchmarks.calibration --datasets 200

Errors are shared within groups in every simulated world. The parts are `intervals`, where no language is an
expert in anything; `sparse`, the same for runs of `en,local`; `denials`, where routing gains 10 points;
`power`, where it gains 8 points, or none, on 1,100 questions; and `gains`, the intervals of real gains.
With `--adaptive`, only what that option would ask of each dataset is kept.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.simulation import World, asked_adaptively
from lsk_tui.analysis.matrix import Floats, Matrix
from lsk_tui.analysis.routing import methods
from lsk_tui.analysis.routing.methods import Outcome
from lsk_tui.analysis.routing.study import BASELINE, Study
from lsk_tui.analysis.routing.verdict import judge

WORLDS = {
    "120 groups of 5, equal languages": World(),
    "120 groups of 5, English 4 ahead": World(english=0.54),
    "120 uneven groups, 5% missing": World(uneven=True, english=0.6, missing=0.05),
    "60 groups of 10 (12 held out)": World(groups=60, group_size=10, shared=0.5),
    "12 groups of 50": World(groups=12, group_size=50, shared=0.5),
}
# Larger, lest nearly all questions be full rows.
ADAPTIVE_WORLDS = {
    "400 groups of 5, 16 languages": World(groups=400, languages=16),
    "400 groups of 5, English 4 ahead": World(groups=400, languages=16, english=0.54),
    "400 uneven groups, 5% missing": World(groups=400, uneven=True, english=0.6, missing=0.05),
    "100 groups of 15 (20 held out)": World(groups=100, group_size=15, shared=0.5),
    "1,500 questions, 4 languages": World(groups=1500, group_size=1, languages=4),
}
SPARSE = {
    "4 places, no effect": World(groups=240, languages=5, local=(0.5,) * 4, sparse=True),
    "7 places, no effect": World(groups=60, local=(0.5,) * 7, sparse=True, shared=0.5),
    "7 places, English 4 ahead": World(english=0.54, local=(0.5,) * 7, sparse=True, uneven=True),
}
PLANTED = {
    "by topic, 16 languages": World(languages=16, english=0.6, expert=0.7),
    "by topic, 8 languages": World(english=0.6, expert=0.7),
    "by place, en,local": World(languages=5, english=0.6, local=(0.8, 0.8, 0.5, 0.5), sparse=True),
    "by topic, others far behind": World(english=0.7, others=0.3, expert=0.8),
}
ALONE, GROUPED = World(groups=1100, group_size=1, languages=5), World(groups=220, languages=5)
LOCAL = {
    "+8 in all 4 places, en,local": replace(ALONE, local=(0.58,) * 4, sparse=True),
    "+16 in 2 of 4 places, en,local": replace(ALONE, local=(0.66, 0.66, 0.5, 0.5), sparse=True),
    "+8 in all, groups of 5, en,local": replace(GROUPED, local=(0.58,) * 4, sparse=True),
    "+8 in all, 5 languages everywhere": replace(ALONE, local=(0.58,) * 4, others=0.4),
    "no gain, en,local": replace(ALONE, local=(0.5,) * 4, sparse=True),
    "no gain, groups of 5, en,local": replace(GROUPED, local=(0.5,) * 4, sparse=True),
    "no gain, 5 languages everywhere": replace(ALONE, local=(0.5,) * 4),
    "no gain, English 35 ahead, 300 only": World(groups=300, group_size=1, english=0.7, others=0.35),
}
GAINS = {
    "8 points by place": LOCAL["+8 in all, groups of 5, en,local"],
    "20 points by topic": World(english=0.6, expert=0.8),
}
SIZES = (100, 300, 600, 1200, 2400, 4800)
PARTS = ("intervals", "sparse", "denials", "power", "gains")
SINGLE = ("english", BASELINE, "lsk", "auto")
VOTING = ("majority", "cascade")
POPULATION = 5000
ROUNDING = 0.0005  # a gain is shown to a tenth of a point


@dataclass(frozen=True)
class Design:
    """How a dataset is asked and held out, and the seed of the first one."""

    folds: int | None = None
    adaptive: bool = False
    first_seed: int = 1

    def __str__(self) -> str:
        return "adapt." if self.adaptive else f"{self.folds} folds" if self.folds else "80/20"

    def study(self, world: World, seed: int) -> Study:
        seed += self.first_seed
        matrix = world.draw(seed)[0]
        return Study.of(asked_adaptively(matrix, seed) if self.adaptive else matrix, self.folds)


def true_values(study: Study, population: Matrix, truth: Floats) -> dict[str, tuple[float, float]]:
    """Each method's accuracy, and gain over `best-language`, when the rules it learned meet new questions.

    The accuracy of one call is known exactly; that of a vote is estimated on the population.
    """
    parts = np.array_split(np.arange(len(population)), len(study.trials))
    trials = [
        replace(trial, test=population.take(rows)) for trial, rows in zip(study.trials, parts, strict=True)
    ]
    outcomes = {name: Outcome.joined(list(map(methods.ALL[name], trials))) for name in (*SINGLE, *VOTING)}
    exact = {name: truth[np.arange(len(truth)), outcomes[name].first].mean() for name in SINGLE}
    gains = {name: exact[name] - exact[BASELINE] for name in SINGLE}
    gains |= {name: outcomes[name].right.mean() - outcomes[BASELINE].right.mean() for name in VOTING}
    return {name: (exact[BASELINE] + gain, gain) for name, gain in gains.items()}


def calibrate(world: World, design: Design, datasets: int) -> dict[str, float]:
    """The share of datasets with a claimed gain, and with the truth inside each interval."""
    population, truth = replace(world, groups=POPULATION, group_size=1, uneven=False).draw(0)
    counts: Counter[str] = Counter()
    for seed in range(datasets):
        study = design.study(world, seed)
        counts["claims"] += judge(study, {}).finding == "helps"
        for name, (value, true_gain) in true_values(study, population, truth).items():
            accuracy = study.accuracy(name)
            counts[name] += accuracy.low <= value <= accuracy.high
            if name != BASELINE:
                gain = study.difference(name)
                counts[f"{name} gain"] += gain.low - ROUNDING <= true_gain <= gain.high + ROUNDING
    return {name: count / datasets for name, count in counts.items()}


def verdicts(world: World, design: Design, datasets: int) -> Counter[str]:
    return Counter(judge(design.study(world, seed), {}).finding for seed in range(datasets))


def show_verdicts(worlds: dict[str, World], designs: list[Design], datasets: int) -> None:
    findings = ("helps", "too-few", "no-gain")
    print(f"\n{f'Simulated. Verdicts on {datasets} datasets:':48}" + "".join(f"{it:>9}" for it in findings))
    for design in designs:
        for title, world in worlds.items():
            counts = verdicts(world, design, datasets)
            print(f"{title:40}{design!s:8}" + "".join(f"{counts[it]:9}" for it in findings), flush=True)


def show(title: str, shares: dict[str, float]) -> None:
    percent = {name: f"{100 * share:.1f}" for name, share in shares.items()}
    cells = [f"{percent[name]}/{percent.get(f'{name} gain', '-')}" for name in (*SINGLE, *VOTING)]
    print(f"{title}{percent['claims']:>6} " + "".join(f"{cell:>14}" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=200, help="for each world and kind of split")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--folds", nargs="+", type=int, default=(1, 5), help="1 is the 80/20 split")
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES, help="questions, for `denials`")
    parser.add_argument("--adaptive", action="store_true")
    parser.add_argument("--seed", type=int, default=1, help="of each world's first dataset")
    arguments = parser.parse_args()
    designs = [Design(it if it > 1 else None, first_seed=arguments.seed) for it in arguments.folds]
    if arguments.adaptive:
        designs = [Design(adaptive=True, first_seed=arguments.seed)]
    if "power" in arguments.parts:
        show_verdicts(LOCAL, designs, arguments.datasets)
    if "intervals" in arguments.parts:
        show_intervals(ADAPTIVE_WORLDS if arguments.adaptive else WORLDS, designs, arguments.datasets)
    if "gains" in arguments.parts:
        show_intervals(GAINS, designs, arguments.datasets)
    if "sparse" in arguments.parts:
        show_verdicts(SPARSE, designs, arguments.datasets)
    if "denials" in arguments.parts:
        sized = {
            f"{title}, {size:,} questions": replace(world, groups=size // world.group_size)
            for title, world in PLANTED.items()
            for size in arguments.sizes
        }
        show_verdicts(sized, designs, arguments.datasets)


def show_intervals(worlds: dict[str, World], designs: list[Design], datasets: int) -> None:
    print("Simulated. Coverage in % of accuracy / of the difference from best-language.")
    print(f"{'':42}claims " + "".join(f"{name:>14}" for name in (*SINGLE, *VOTING)))
    for design in designs:
        results = []
        for title, world in worlds.items():
            results.append(calibrate(world, design, datasets))
            show(f"{title:34}{design!s:8}", results[-1])
        pooled = {name: float(np.mean([shares[name] for shares in results])) for name in results[0]}
        show(f"{f'all {datasets * len(worlds)} datasets':34}{design!s:8}", pooled)


if __name__ == "__main__":
    main()
