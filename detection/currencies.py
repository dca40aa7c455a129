"""Amounts in several currencies. They are compared within their own, and never added across."""

import numpy as np
import pandas as pd

from detection.arrays import Codes, Scores, codes_of
from detection.tables.roles import Roles


def currency_codes(rows: pd.DataFrame, roles: Roles) -> Codes:
    """A number for each row's currency. Rows that name none share 0."""
    return codes_of(rows[roles.currency]) if roles.currency else np.zeros(len(rows), np.int64)


def comparable_amounts(rows: pd.DataFrame, roles: Roles) -> Scores:
    """Scaled so that each currency's median equals that of the commonest. Good for ranking, and never for showing."""
    amounts, currencies = rows[roles.amount].to_numpy(float), currency_codes(rows, roles)
    if not currencies.any():
        return amounts
    sizes = pd.Series(np.abs(amounts)).where(amounts != 0)
    medians = sizes.groupby(currencies).transform("median")
    usual = sizes[currencies == np.bincount(currencies).argmax()].median()
    return amounts * (usual / medians).fillna(1).to_numpy()


def with_amounts_in(currency: object, rows: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """The same rows, with the amounts in any other currency blank."""
    if not (roles.currency and roles.amount):
        return rows
    labels = rows[roles.currency]
    is_same = labels.str.casefold() == currency.casefold() if isinstance(currency, str) else labels.isna()
    return rows.assign(**{roles.amount: rows[roles.amount].where(is_same.to_numpy(bool, na_value=False))})


def unit_of(currency: object) -> str:
    """As it stands beside an amount: a code is in capitals, however the file has it."""
    if not isinstance(currency, str):
        return ""
    return currency.upper() if len(currency) == 3 else currency
