"""File storage in a bucket of S3, which is an extra that may not be installed."""

import sys

from django.core.files.storage import storages

from detection.errors import InputError


def check_bucket() -> None:
    """Refuse to start with a bucket that cannot be used, where every upload would otherwise fail."""
    if not (name := getattr(storages["default"], "bucket_name", None)):
        return
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        storages["default"].connection.meta.client.head_bucket(Bucket=name)  # type: ignore[attr-defined]
    except (BotoCoreError, ClientError) as error:
        raise InputError(
            f'Cannot open the bucket "{name}": {error}\nCheck TRIAGE_S3_BUCKET, TRIAGE_S3_ENDPOINT_URL and the keys.'
        ) from error


def is_bucket_outage(error: BaseException | None) -> bool:
    """Whether the bucket could not be reached or was overloaded, so that trying again may work."""
    if error is None or "botocore" not in sys.modules:
        return False
    from botocore.exceptions import ClientError, ConnectionError, HTTPClientError, IncompleteReadError
    from s3transfer.exceptions import RetriesExceededError

    if isinstance(error, ClientError):
        return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500
    is_cut_off = isinstance(error, ConnectionError | HTTPClientError | IncompleteReadError | RetriesExceededError)
    return is_cut_off or is_bucket_outage(error.__context__)
