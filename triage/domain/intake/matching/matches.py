"""Which row each line of a delivery belongs to, by the dataset's loading rule, and what does not fit that rule."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.arrays import Keys, Mask, is_one_run
from detection.errors import InputError
from detection.tables.fingerprints import fingerprints
from detection.tables.names import listed
from detection.tables.roles import Roles
from detection.tables.table import Table, take_rows
from triage.domain.intake.matching.pairing import ABOVE_CHANCE, NONE, Pairing
from triage.domain.intake.matching.precision import are_damaged_ids
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.domain.store.storage.versions import differ

ONLY_IN_PRECISION = "differ from stored rows only in precision"
EXAMPLES = 3
FEW_SHARE, NEARLY_ALL = 0.1, 0.9
"""Higher shares ask more often whether equal rows are an overlap, and take fewer double charges for one."""


@dataclass(frozen=True)
class Delivery:
    table: Table
    origins: Keys
    roles: Roles
    compared: Sequence[str]
    """The columns that make two rows equal."""
    is_exact: bool
    """It comes straight from a system, so that no spreadsheet has touched it."""
    is_pushed: bool
    is_resent: bool
    """The same bytes came before."""


@dataclass(frozen=True)
class Misfit:
    """Lines that are another line's row if a person says so, and otherwise rows of their own."""

    lines: Mask
    what: str

    def described(self, table: Table) -> str:
        numbers = table.rows[self.lines]
        examples = ", ".join(f"row {number:,}" for number in numbers[:EXAMPLES])
        return f"{len(numbers):,} of {len(table):,} rows {self.what}, such as {examples}."


@dataclass(frozen=True)
class Match:
    keys: Keys
    """Of each line's row, if every misfit is the same row."""
    misfits: list[Misfit]

    @classmethod
    def of(cls, keys: Keys, *misfits: Misfit) -> "Match":
        return cls(keys, [misfit for misfit in misfits if misfit.lines.any()])

    def answered(self, same_rows: bool | None, origins: Keys) -> Keys:
        if same_rows is not False or not self.misfits:
            return self.keys
        return np.where(np.any([misfit.lines for misfit in self.misfits], axis=0), origins, self.keys)


def match_by_key(delivery: Delivery, stored: pa.Table, key: Sequence[str]) -> Match:
    """`stored` holds the rows that any line could be, in order of key. A file's lines without a key go by values."""
    values = delivery.table.values
    if not delivery.is_exact and (damaged := [name for name in key if are_damaged_ids(values[name])]):
        raise InputError(f"The ids in {listed(damaged)} lost their last digits in a spreadsheet. Export them as text.")
    has_key, had_key = are_filled(values, key), are_filled(stored, key)
    pairing, columns = Pairing(values, stored), list({*delivery.compared, *key})
    is_equal = pairing.pair_equal(columns, here=has_key | (not delivery.is_pushed))
    is_known = pairing.pair_with_latest(key, has_key, had_key)
    others = [name for name in columns if name not in key]
    if others and len(key) == 1 and not delivery.is_pushed:
        pairing.pair_equal(others, here=~has_key)
        pairing.pair_equal(others, there=~had_key)
    is_coarse = pairing.pair_coarse(() if delivery.is_exact else columns, delivery.roles.timezone)

    is_again, firsts = _repeated_keys(values, key, is_equal | is_coarse)
    is_again &= has_key
    keys = _keys_of(pairing, delivery.origins)
    keys = np.where(is_again, keys[firsts], keys)
    if delivery.is_exact:  # A system may send several states of one row.
        is_again = _are_other_rows(delivery, is_again, values, firsts)
    is_reused = _are_other_rows(delivery, is_known & ~is_again, stored, pairing.partners)
    # An id that differs only in precision has lost its leading zeros, and still names its row.
    is_by_id = len(key) == 1 and pa.types.is_string(values[key[0]].type)
    return Match.of(
        keys,
        Misfit(is_again, f"have the {listed(key)} of another row of the file"),
        Misfit(is_reused, f"have the {listed(key)} of a stored row, and differ from it in most other columns"),
        Misfit(is_coarse & (not is_by_id), ONLY_IN_PRECISION),
    )


def match_by_count(delivery: Delivery, stored: pa.Table) -> Match:
    """Two equal rows in one file are two events, and in two files that overlap they are one."""
    values, columns, roles = delivery.table.values, delivery.compared, delivery.roles
    pairing = Pairing(values, stored)
    is_equal = pairing.pair_equal(columns)
    keys = _keys_of(pairing, delivery.origins)
    if delivery.is_exact:
        return Match.of(keys)

    here, there = _in_shared_span(values, stored, roles.time)
    is_coarse = pairing.pair_coarse(columns, roles.timezone)
    is_close = pairing.pair_but_for_one_cell(columns, here, there)
    # A file that overlaps holds the stored rows of that time. Among many others, near matches come by chance.
    misfits = []
    if 2 * pairing.is_paired.sum() >= min(here.sum(), there.sum()):
        keys = _keys_of(pairing, delivery.origins)
        misfits += [Misfit(is_coarse, ONLY_IN_PRECISION), Misfit(is_close, "differ from stored rows in one cell")]
    if is_equal.any() and not _overlaps(delivery, np.flatnonzero(keys != delivery.origins), int(there.sum())):
        misfits.append(Misfit(is_equal, "equal stored rows, and may be events that happened twice"))
    return Match.of(keys, *misfits)


def match_by_line(delivery: Delivery, earlier: pa.Table) -> Match:
    """For a file that came before, whose lines are `earlier`."""
    keys = pd.Series(earlier[KEY].to_numpy(), earlier[ORIGIN].to_numpy() % KEYS_AN_UPLOAD)
    found = keys.reindex(delivery.table.rows, fill_value=NONE).to_numpy()
    return Match.of(np.where(found == NONE, delivery.origins, found))


def are_filled(rows: pa.Table, key: Sequence[str]) -> Mask:
    return np.all([rows[name].is_valid().to_numpy() for name in key], axis=0)


def _keys_of(pairing: Pairing, origins: Keys) -> Keys:
    return np.where(pairing.is_paired, np.append(pairing.stored[KEY].to_numpy(), 0)[pairing.partners], origins)


def _repeated_keys(values: pa.Table, key: Sequence[str], is_paired: Mask) -> tuple[Mask, Keys]:
    """The lines that repeat a key, and for each line the first with its key. Those that are paired come first."""
    order = np.argsort(~is_paired, kind="stable")
    codes = pd.factorize(fingerprints(values, key)[order])[0]
    firsts = np.empty_like(order)
    firsts[order] = order[~pd.Index(codes).duplicated()][codes]
    return (firsts != np.arange(len(values))) & ~is_paired, firsts


def _are_other_rows(delivery: Delivery, lines: Mask, others: pa.Table, partners: Keys) -> Mask:
    """Of these lines, those that differ from their partners in most telling cells. Categories agree by chance."""
    roles, found = delivery.roles, np.zeros(len(lines), bool)
    telling = [name for name in delivery.compared if name in roles.ranked_columns and name not in roles.categories]
    if len(telling) > 1 and lines.any():
        new, old = take_rows(delivery.table.values, np.flatnonzero(lines)), take_rows(others, partners[lines])
        differing = [
            differ(new[name], old[name]) & are_filled(new, [name]) & are_filled(old, [name]) for name in telling
        ]
        found[lines] = np.sum(differing, axis=0) > len(telling) / 2
    return found


def _overlaps(delivery: Delivery, matched: Keys, stored_in_span: int) -> bool:
    """Whether a file's matches show that it was exported over stored rows. A reading cannot happen twice."""
    if delivery.is_resent or delivery.roles.series:
        return True
    rows = len(delivery.table)
    if len(matched) >= NEARLY_ALL * min(rows, stored_in_span):
        return len(matched) > 1
    twins = rows - len(pd.unique(fingerprints(delivery.table.values, delivery.compared)))
    is_beyond_chance = len(matched) > ABOVE_CHANCE * (twins + 1)
    return is_beyond_chance and (is_one_run(matched) or len(matched) >= FEW_SHARE * rows)


def _in_shared_span(arriving: pa.Table, stored: pa.Table, time: str | None) -> tuple[Mask, Mask]:
    """The rows of each side that lie within the times of the other."""
    if time not in arriving.column_names:
        return np.ones(len(arriving), bool), np.ones(len(stored), bool)
    these, those = arriving[time].to_pandas(), stored[time].to_pandas()
    return these.between(those.min(), those.max()).to_numpy(), those.between(these.min(), these.max()).to_numpy()
