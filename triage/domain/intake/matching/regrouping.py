"""Matching all of a dataset's lines at once under another loading rule, as if each delivery had come under it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from detection.arrays import Keys, Mask
from detection.tables.fingerprints import Fingerprints, fingerprints
from triage.domain.intake.datasets.loading_rule import LoadingRule, Mode
from triage.domain.intake.matching.matches import are_filled
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.models import Dataset


def regroup(dataset: Dataset, lines: pa.Table, rule: LoadingRule, compared: Sequence[str]) -> Keys:
    """The key of each line, given in order of origin. A row keeps its first line's key, unless an earlier row has."""
    origins = lines[ORIGIN].to_numpy()
    senders, numbers = np.divmod(origins, KEYS_AN_UPLOAD)
    fields = dataset.uploads.values("pk", "digest", "is_pushed", "options__records")
    uploads = pd.DataFrame(fields).set_index("pk").loc[senders]
    is_appended = uploads["options__records"].isna().to_numpy() & (rule.mode is Mode.APPEND)
    # The lines of an appended file that came before are those of its first coming.
    files = np.where(is_appended & (uploads["digest"] != ""), pd.factorize(uploads["digest"])[0], -senders)
    line_of, firsts = _first_of_each(files * KEYS_AN_UPLOAD + numbers)
    is_always_new = is_appended | uploads["is_pushed"].to_numpy()
    rows = _by_count(fingerprints(lines, compared)[firsts], senders[firsts], is_always_new[firsts])[line_of]
    if rule.mode is Mode.KEY:
        rows = np.where(are_filled(lines, rule.key), fingerprints(lines, rule.key), rows)

    row_of_line, firsts = _first_of_each(rows)
    former = lines[KEY].to_numpy()[firsts]
    return np.where(pd.Index(former).duplicated(), origins[firsts], former)[row_of_line]


def _first_of_each(values: np.ndarray) -> tuple[Keys, Keys]:
    """Which of the distinct values each is, and where those first come."""
    return pd.factorize(values)[0], np.flatnonzero(~pd.Index(values).duplicated())


def _by_count(prints: Fingerprints, senders: Keys, is_new: Mask) -> Fingerprints:
    """Among equal lines, a file's nth is the nth row, and one that is always new is a row after all so far."""
    in_file = pd.Series(prints).groupby([prints, senders], sort=False).cumcount().to_numpy() + 1
    appended = pd.Series(is_new).groupby(prints, sort=False).cumsum().to_numpy()
    added_by_files = np.where(is_new, 0, np.maximum(in_file - appended, 0))
    from_files = pd.Series(added_by_files).groupby(prints, sort=False).cummax().to_numpy()
    return prints ^ pd.util.hash_array(np.where(is_new, from_files + appended, in_file))
