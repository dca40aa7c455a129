"""`triage evaluate`: judge a column of scores against a column of labels."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import click

import detection
from detection.tables.roles import Roles
from triage.cli import options
from triage.cli.output import print_json, print_note, print_table

if TYPE_CHECKING:
    from detection.evaluation.scorecard import Scorecard
    from detection.tables.table import Table


def _list_of_ks(context: click.Context, option: click.Parameter, text: str) -> list[int]:
    return list(dict.fromkeys(click.IntRange(1)(word, option, context) for word in text.split(",")))


@click.command()
@options.file_options
@click.option("--label", required=True, metavar="COL", help="The known outcome. A blank is unknown.")
@options.incident_value_option
@click.option("--score", required=True, metavar="COL", help="Higher means odder.")
@click.option("--k", "ks", default="10,50", show_default=True, callback=_list_of_ks, help="Places to cut the ranking.")
@click.option(
    "--threshold",
    type=float,
    callback=options.finite,
    metavar="SCORE",
    help="Where the confusion matrix flags rows.  [default: the score at the first k]",
)
@click.option(
    "--fpr",
    type=click.FloatRange(0, 1),
    callback=options.finite,
    default=0.01,
    show_default=True,
    help="Give recall at this rate.",
)
@click.option("--series", is_flag=True, help="Add range figures, where a run of labelled rows is one incident.")
@click.option("--time", metavar="COL", help="With --series, the order of the readings.")
@click.option("--entity", "entities", multiple=True, metavar="COL", help="With --series, which series a row is in.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with the PR curve. An unknown figure is null.")
def evaluate(
    source: options.Source,
    label: str,
    incident_values: tuple[str, ...],
    score: str,
    ks: list[int],
    threshold: float | None,
    fpr: float,
    as_json: bool,
) -> None:
    """Judge a column of scores against known labels."""
    if (source.time or source.entities) and not source.series:
        raise click.UsageError("--time and --entity describe series. Add --series, or leave them out.")
    table = replace(source, types=(*source.types, f"{score}=number")).read()
    roles = source.role_keywords | {"incident_values": incident_values}
    card = detection.evaluate(table, label, score, k=ks, threshold=threshold, fpr=fpr, **roles)
    if source.series:
        _print_series(table, Roles(source.time, source.entities, label=label, score=score, series=True))
    if as_json:
        print_json(card)
    else:
        _print_scorecard(card)


def _print_series(table: Table, given: Roles) -> None:
    from detection.library.studies import order_of_series

    found = order_of_series(table, given)
    each = f"One series for each {' and '.join(found.entities)}" if found.entities else "One series"
    print_note(f"{each}, in the order of {found.time or 'the file'}.")


def _print_scorecard(card: Scorecard) -> None:
    point, matrix = card.operating_point, card.confusion
    print_table(
        f"{card.rows:,} rows, {card.incidents:,} of them incidents, counted as {card.counts}",
        ["Figure", "Value"],
        [
            ["Average precision", card.average_precision],
            ["Base rate, which is what chance scores", card.base_rate],
            [f"Recall at a false-positive rate of {card.recall_at_fpr.fpr:g}", card.recall_at_fpr.recall],
            ["ROC AUC", card.roc_auc],
        ],
    )
    print_table(
        "The top k, expected over ties",
        ["k", "Incidents", "Precision", "Recall"],
        [[f"{top.k:,}", f"{round(top.found, 2):,.10g}", top.precision, top.recall] for top in card.at_k],
    )
    print_table(
        f"Flagging scores of {point.threshold:g} or more",
        ["", "Incident", "Normal"],
        [
            ["Flagged", f"{matrix.true_positives:,.0f}", f"{matrix.false_positives:,.0f}"],
            ["Not flagged", f"{matrix.false_negatives:,.0f}", f"{matrix.true_negatives:,.0f}"],
        ],
    )
    rates = {"Precision": matrix.precision, "F1": matrix.f1, "TPR": matrix.tpr, "FPR": matrix.fpr, "FNR": matrix.fnr}
    print_table("Rates at that threshold", list(rates), [list(rates.values())])
    if ranges := card.ranges:
        print_table(
            "Ranges at that threshold",
            ["Figure", "Value"],
            [
                ["Incidents caught", f"{ranges.incidents_caught:,} of {ranges.incidents:,}"],
                ["Range-based precision", ranges.precision],
                ["Range-based recall", ranges.recall],
                ["Point-adjusted F1 (inflated)", ranges.point_adjusted_f1],
            ],
        )
    for note in card.notes:
        click.echo(note)
