"""How much work a file is, which its size does not say when it is packed."""

from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq

from triage.domain.core.jobs.lifecycle import QUICK_FILE_BYTES
from triage.domain.ranking.scoring.assessments import BYTES_A_CELL
from triage.domain.store.storage.files import local_copy


def unpacked_size(source: str, size: int) -> int:
    """As the file itself declares it. One that is large anyway, or damaged, counts as it is."""
    if size <= QUICK_FILE_BYTES:
        with (
            local_copy(source) as path,
            suppress(pa.ArrowException, BadZipFile, OSError, ValueError, NotImplementedError),
        ):
            return max(size, _declared_size(path))
    return size


def _declared_size(path: Path) -> int:
    content = path.read_bytes()
    if content.startswith(b"PAR1"):
        metadata = pq.read_metadata(path)
        return metadata.num_rows * metadata.num_columns * BYTES_A_CELL
    if content.startswith(b"\x1f\x8b"):
        return int.from_bytes(content[-4:], "little")
    if content.startswith(b"PK"):
        with ZipFile(path) as archive:
            return sum(entry.file_size for entry in archive.infolist())
    return len(content)
