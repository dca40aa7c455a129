"""What it takes to reach a connection. It is stored sealed."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from django.conf import settings

from triage.infrastructure.outbound import CallFailed
from triage.infrastructure.sealing import seal, unseal
from triage.models import Connection


@dataclass(frozen=True)
class Access:
    address: str = field(repr=False)
    """A database's URL, a folder's path, or s3://bucket/prefix."""
    secret: str = field(default="", repr=False)
    """The database's password, if its URL has none, or S3's secret access key."""
    key_id: str = field(default="", repr=False)
    endpoint: str = ""
    region: str = ""

    @classmethod
    def of(cls, connection: Connection) -> Self:
        return cls(**json.loads(unseal(connection.sealed_access)))

    def sealed(self) -> str:
        return seal(json.dumps(asdict(self)))


def is_own(path: Path) -> bool:
    """Whether a resolved path is Triage's own, which holds every dataset and the keys to them."""
    own_database = Path(str(settings.DATABASES["default"]["NAME"])).resolve()
    return path.is_relative_to(settings.DATA_DIR) or path == own_database


def local_path(text: str) -> Path:
    if not Path(text).is_absolute():
        raise CallFailed("Give the whole path, from the root of the file system.")
    if is_own(path := Path(text).resolve()):
        raise CallFailed("Triage's own data cannot be a source. Choose a place outside its data folder.")
    return path
