"""Replay a folder of labelled cases, and print the catch, or its paired difference from an earlier run.

    uv run python -m benchmarks.catch CASES --cache cache --save before.csv
    uv run python -m benchmarks.catch CASES --cache cache --against before.csv --vary shares.greed=1

CASES holds `cases.json` and a Parquet file for each case: see docs/benchmarks.md.
"""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.catch.cases import Condition, load_cases
from benchmarks.catch.trial import Trial
from detection.evaluation.gain import LEARNING

PARTS = {"working": {False}, "held-out": {True}, "all": {False, True}}


def paired_differences(results: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """By case, over the seeds that both runs have."""
    pairs = results.merge(earlier, on=["kind", "case", "seed", "ranker"], suffixes=("", " before"))
    by_case = pairs[pairs["ranker"] == LEARNING].groupby(["kind", "case"])[["catch before", "catch"]].mean()
    return by_case.assign(difference=by_case["catch"] - by_case["catch before"])


def with_margins(by_case: pd.DataFrame) -> pd.DataFrame:
    """Means by kind and over all cases, each with half the width of its difference's 95% interval."""
    kinds = pd.concat([by_case.droplevel("case"), by_case.set_axis(np.full(len(by_case), "all"))]).groupby(level=0)
    differences = kinds["difference"]
    margins = differences.sem() * stats.t.ppf(0.975, differences.size() - 1)
    return kinds.mean().assign(margin=margins, cases=differences.size())


def _print(*tables: pd.DataFrame) -> None:
    click.echo("\n\n".join(table.to_string(float_format="{:.3f}".format) for table in tables))


@click.command(help=__doc__)
@click.argument("folder", metavar="CASES", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, metavar="KIND|NAME", help="A kind of case, or one case. Repeatable.")
@click.option("--part", type=click.Choice(list(PARTS)), default="working", help="The held-out third judges an idea.")
@click.option("--condition", type=click.Choice([each.value for each in Condition]), default="clean")
@click.option("--seeds", type=click.IntRange(1), default=3, show_default=True)
@click.option("--vary", "changes", multiple=True, metavar="SECTION.NAME=VALUE", help="Change a tuned value.")
@click.option("--without", multiple=True, metavar="KIND", help="Switch off a kind of view or feature.")
@click.option("--cache", type=Path, help="Share assessments here, for comparisons. Empty it when a signal changes.")
@click.option("--peers", "with_peers", is_flag=True, help="Run the peers too. They need `--group peers`.")
@click.option("--jobs", type=click.IntRange(1), default=1, show_default=True, help="Processes.")
@click.option("--save", type=Path, metavar="CSV")
@click.option("--against", type=click.Path(exists=True), metavar="CSV", help="What an earlier run saved.")
def main(
    folder: Path,
    only: tuple[str, ...],
    part: str,
    condition: str,
    seeds: int,
    changes: tuple[str, ...],
    without: tuple[str, ...],
    cache: Path | None,
    with_peers: bool,
    jobs: int,
    save: Path | None,
    against: str | None,
) -> None:
    cases = [case for case in load_cases(folder, Condition(condition)) if case.is_held_out in PARTS[part]]
    cases = [case for case in cases if not only or {case.kind, case.name} & set(only)]
    if not cases:
        raise click.UsageError("No case fits. One that is held out needs --part held-out or --part all.")
    trial = Trial(seeds, changes, without, cache, with_peers)
    with ProcessPoolExecutor(jobs, get_context("spawn")) as pool:
        results = pd.concat(pool.map(trial.run, cases) if jobs > 1 else map(trial.run, cases))
    if save:
        results.to_csv(save, index=False)
    if against:
        by_case = paired_differences(results, pd.read_csv(against))
        _print(by_case, with_margins(by_case))
    else:
        by_case = results.pivot_table("catch", ["kind", "case"], "ranker")
        _print(by_case, by_case.groupby("kind").mean())


if __name__ == "__main__":
    main()
