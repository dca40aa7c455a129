"""The largest upload, which the server, the page and `triage upload` all check."""

MAX_UPLOAD_BYTES = 2 * 2**30


def too_large(limit: int) -> str:
    return f"The file is larger than the limit of {limit / 2**30:g} GiB. Compress it with gzip, or split it."
