"""The Parquet file that holds one upload's typed rows, in order of key. A file is never changed, only replaced."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from django.core.files.storage import default_storage
from numpy.typing import NDArray
from pydantic import TypeAdapter

from detection.arrays import among
from detection.errors import InputError
from detection.tables.table import Layout, take_rows
from triage.domain.storage.writing import store_written

FORMAT_VERSION = 1
# The leading space keeps these apart from a file's own columns, whose names are trimmed.
KEY, ROW, FINGERPRINT = " key", " row", " fingerprint"
FRESH = " fresh"
"""False for a row that an earlier upload already holds unchanged. It is kept in case that upload is removed."""

GROUP_ROWS, MOST_GROUPS = 4096, 1000
"""Fetching a row reads its whole group. Smaller groups make that quicker, and writing and scanning slower."""


@dataclass(frozen=True)
class Contents:
    columns: list[str]
    """Those that the uploaded file had."""
    fingerprinted: list[str]
    """Those that FINGERPRINT was made from."""
    timezone: str
    """The zone that times without an offset were read in."""
    layout: Layout = field(default_factory=Layout)


_CONTENTS = TypeAdapter(Contents)


def write_rows(dataset_id: int, table: pa.Table, contents: Contents) -> str:
    """Store the table, and return its name in the storage."""
    metadata = {"triage": json.dumps({"version": FORMAT_VERSION, **asdict(contents)})}
    write = partial(
        pq.write_table,
        table.replace_schema_metadata(metadata),
        row_group_size=max(GROUP_ROWS, len(table) // MOST_GROUPS),
        # Numbers shrink too little to pay for the time.
        compression={field.name: "lz4" for field in table.schema if not pa.types.is_floating(field.type)},
        use_dictionary=False,
        write_statistics=[KEY],
    )
    return store_written(f"datasets/{dataset_id}/rows/{uuid4().hex}.parquet", write)


class RowFile:
    def __init__(self, name: str) -> None:
        self._path = local_path(name)
        self._index = _index_of(self._path)
        self.contents, self.schema = self._index.contents, self._index.schema

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Of the columns asked for, those that the file has."""
        return self._read_groups(np.arange(len(self._index.first_keys)), columns)

    def take(self, positions: NDArray[np.int64], columns: Sequence[str] | None = None) -> pa.Table:
        size = self._index.group_rows
        groups, places = np.unique(positions // size, return_inverse=True)
        return take_rows(self._read_groups(groups, columns), places * size + positions % size)

    def find(self, keys: NDArray[np.int64], columns: Sequence[str]) -> pa.Table:
        """The rows that have these keys, in order of key. The columns must include KEY."""
        groups = np.unique(np.searchsorted(self._index.first_keys, keys, side="right").clip(1) - 1)
        near = self._read_groups(groups, columns)
        return take_rows(near, np.flatnonzero(among(near[KEY].to_numpy(), keys)))

    def _read_groups(self, groups: NDArray[np.int64], columns: Sequence[str] | None) -> pa.Table:
        present = columns and [name for name in dict.fromkeys(columns) if self.schema.get_field_index(name) >= 0]
        with pq.ParquetFile(self._path, metadata=self._index.metadata, pre_buffer=False) as file:
            return file.read_row_groups(groups.tolist(), present)


@dataclass(frozen=True)
class _Index:
    metadata: pq.FileMetaData
    schema: pa.Schema
    contents: Contents
    group_rows: int
    first_keys: NDArray[np.int64]


@lru_cache(maxsize=128)
def _index_of(path: Path) -> _Index:
    metadata = pq.read_metadata(path)
    described = json.loads(metadata.metadata[b"triage"])
    if described.pop("version") > FORMAT_VERSION:
        raise InputError("These rows were stored by a newer version of Triage. Upgrade this installation.")
    schema = metadata.schema.to_arrow_schema().remove_metadata()
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    first_keys = np.array([group.column(schema.get_field_index(KEY)).statistics.min for group in groups])
    return _Index(metadata, schema, _CONTENTS.validate_python(described), groups[0].num_rows, first_keys)


def local_path(name: str) -> Path:
    """A stored file on this machine's disk: the file itself, or a temporary copy when the storage is remote."""
    try:
        return Path(default_storage.path(name))
    except NotImplementedError:
        return _download(name).path


class _Copy:
    def __init__(self, name: str) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="triage-"), "copy")
        weakref.finalize(self, shutil.rmtree, self.path.parent, ignore_errors=True)
        with default_storage.open(name) as stored, self.path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)


_download = lru_cache(maxsize=64)(_Copy)
