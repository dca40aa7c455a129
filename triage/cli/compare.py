"""`triage compare`: detectors, columns and supervised learners side by side on a labelled file."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import click

import detection
from detection.evaluation.wording import figure
from triage.cli import options
from triage.cli.output import print_json, print_table, printable, progress_bar

if TYPE_CHECKING:
    from detection.evaluation.comparison.standings import Comparison


@click.command()
@options.file_and_role_options
@click.option("--label", required=True, metavar="COL", help="The known outcome. A blank is unknown.")
@options.incident_value_option
@click.option("--detector", "detectors", multiple=True, metavar="NAME", help="Repeatable.  [default: all]")
@click.option("--column", "columns", multiple=True, metavar="COL", help="Also rank without it, or with it. Repeatable.")
@click.option("--supervised/--no-supervised", default=True, help="Include the entrants that learn from labels.")
@click.option("--assumed-rate", type=float, help="The share of rows to flag.  [default: validation's]")
@click.option("--k", type=click.IntRange(1), help="[default: the incidents that the assumed rate predicts]")
@options.seed_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every entrant's full figures.")
def compare(
    source: options.Source,
    label: str,
    incident_values: tuple[str, ...],
    detectors: tuple[str, ...],
    columns: tuple[str, ...],
    supervised: bool,
    assumed_rate: float | None,
    k: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Compare detectors and columns on labelled rows."""
    from detection.detectors.registry import check_parameters

    for detector in detectors:
        check_parameters(detector, {})
    # An ignored column is read as text, unless it is to be tried.
    table = replace(source, ignore=tuple(name for name in source.ignore if name not in columns)).read()
    with progress_bar("Comparing") as progress:
        comparison = detection.compare(
            table,
            label,
            incident_values=incident_values,
            detectors=detectors,
            columns=columns,
            supervised=supervised,
            assumed_rate=assumed_rate,
            k=k,
            seed=seed,
            progress=progress,
            **source.role_keywords,
        )
    plan = comparison.plan
    click.echo(f"Fixed before scoring: assumed rate {figure(plan.assumed_rate)}, k = {plan.k:,}.", err=True)
    if as_json:
        print_json(comparison)
    else:
        _print_comparison(comparison)


def _print_comparison(comparison: Comparison) -> None:
    plan, best = comparison.plan, comparison.standings[0].scorecard
    print_table(
        f"{'Validation' if plan.optimistic else 'Test'} part: {best.rows:,} rows, base rate {figure(best.base_rate)}, "
        "counted as points",
        ["Entrant", "Average precision", f"Precision at {plan.k:,}", "ROC AUC"],
        [
            [
                standing.name + (" (ROC AUC below chance)" if standing.scorecard.below_chance else ""),
                standing.scorecard.average_precision,
                standing.scorecard.at_k[0].precision,
                standing.scorecard.roc_auc,
            ]
            for standing in comparison.standings
        ],
    )
    if best.ranges:
        print_table(
            "Counted as ranges, at each entrant's threshold",
            ["Entrant", "Incidents caught", "Range precision", "Range recall"],
            [
                [each.name, f"{ranges.incidents_caught:,} of {ranges.incidents:,}", ranges.precision, ranges.recall]
                for each in comparison.standings
                if (ranges := each.scorecard.ranges)
            ],
        )
    stepped_aside = (f"{name} stepped aside: {why}" for name, why in comparison.stepped_aside.items())
    for note in (f"Best on validation: {comparison.chosen}.", *plan.notes, *stepped_aside):
        click.echo(printable(note))
