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
    uploads = pd.DataFrame(dataset.uploads.values("pk", "digest", "is_pushed")).set_index("pk").loc[senders]
    if rule.mode is Mode.APPEND:
        files = np.where(uploads["is_pushed"] | (uploads["digest"] == ""), -senders, pd.factorize(uploads["digest"])[0])
        rows = files * KEYS_AN_UPLOAD + numbers
    else:
        rows = _by_count(fingerprints(lines, compared), senders, uploads["is_pushed"].to_numpy()).view(np.int64)
    if rule.mode is Mode.KEY:
        rows = np.where(are_filled(lines, rule.key), fingerprints(lines, rule.key).view(np.int64), rows)

    row_of_line, firsts = pd.factorize(rows)[0], np.flatnonzero(~pd.Index(rows).duplicated())
    former = lines[KEY].to_numpy()[firsts]
    return np.where(pd.Index(former).duplicated(), origins[firsts], former)[row_of_line]


def _by_count(prints: Fingerprints, senders: Keys, is_pushed: Mask) -> Fingerprints:
    """Among equal lines, a file's nth is the nth row, and a pushed one is a row after all so far."""
    in_file = pd.Series(prints).groupby([prints, senders], sort=False).cumcount().to_numpy() + 1
    pushed = pd.Series(is_pushed).groupby(prints, sort=False).cumsum().to_numpy()
    added_by_files = np.where(is_pushed, 0, np.maximum(in_file - pushed, 0))
    from_files = pd.Series(added_by_files).groupby(prints, sort=False).cummax().to_numpy()
    return prints ^ pd.util.hash_array(np.where(is_pushed, from_files + pushed, in_file))
