"""Bytes into text. Every reader of text gets a file of valid UTF-8."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from detection.errors import InputError
from detection.tables.cells import quoted, quoted_name
from detection.tables.table import Question

WESTERN = "cp1252"
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LATIN = (WESTERN, "cp1250", "cp1254")
_OFFERED = ("utf-8", WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "gbk", "cp949")
_NOT_WESTERN = re.compile(
    rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|[\xe2-\xef][\x80-\xbf]{2}"  # A character in UTF-8
    rb"|[\xc0-\xff]{3}|[\x80-\xff]{4}|[\x82\x83].[\x82\x83]"  # A word in another script
    rb"|[\x81\x8d\x8f\x90\x9d]"  # Not in Windows-1252
)
"""The library weighs only a file's start, where a table may have no accent yet."""
_FAMILIAR = "àãåæèêïñõûÀÅÆÑ£¥¡¿ªº²½".encode(WESTERN)
CLEAR_LEAD = 2.5
"""The letters above raise a question only if the library finds another code page this many times as likely."""
BROKEN_SHARE = 0.1
"""With more broken characters or NULs than this, a file is not text at all."""


@dataclass(frozen=True)
class Text:
    path: Path
    encoding: str
    notices: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


def as_utf8(path: Path, chosen: str | None, folder: Path) -> Text:
    """The file itself if it is valid UTF-8, or else a copy in the folder that is."""
    if not chosen and _is_plain_utf8(path):
        return Text(path, "utf-8")
    raw = path.read_bytes()
    encoding, questions = (_codec(chosen), []) if chosen else _detect(raw)
    text = raw.decode(encoding, "replace").removeprefix("\ufeff")
    _check_is_text(text, encoding, is_guess=bool(questions))
    broken = text.count("\ufffd") - raw.decode(encoding, "ignore").count("\ufffd") if "\ufffd" in text else 0
    if encoding == "utf-8" and not broken:
        return Text(path, encoding)
    copy = folder / "utf-8"
    copy.write_bytes(text.encode(errors="replace"))
    if not broken:
        return Text(copy, encoding, questions=questions)
    line = text.count("\n", 0, text.index("\ufffd")) + 1
    notice = f"Bytes that are not {encoding} were read as \ufffd: {broken:,} in all, the first in line {line:,}."
    return Text(copy, encoding, [notice], questions)


def _is_plain_utf8(path: Path) -> bool:
    """As most files are, which then need not be held in memory whole."""
    with suppress(UnicodeDecodeError), path.open("rb") as file:
        blocks = codecs.iterdecode(iter(lambda: file.read(2**16), b""), "utf-8")
        return all("\0" not in block for block in blocks)
    return False


def _codec(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise InputError(
            f"{quoted_name(name)} is not an encoding. Use a name such as utf-8, cp1252 or cp932."
        ) from None
    return codecs.lookup(name).name


def _detect(raw: bytes) -> tuple[str, list[Question]]:
    """Unicode proves itself. Of the code pages, only the Western one is ever taken unasked."""
    import chardet  # Slow to import, and most files are UTF-8.

    guesses = chardet.detect_all(
        raw, ignore_threshold=True, max_bytes=len(raw) or 1, include_encodings=_UNICODE + _LATIN, compat_names=False
    )
    encoding = guesses[0]["encoding"] or "utf-8"  # A log's colour codes make it binary to the library.
    if encoding in ("ascii", "utf-8-sig") or raw.startswith(codecs.BOM_UTF8):
        return "utf-8", []
    if encoding in _UNICODE:
        return encoding, []
    as_western = max((guess["confidence"] for guess in guesses if guess["encoding"] == WESTERN), default=0)
    excused = _FAMILIAR if guesses[0]["confidence"] < CLEAR_LEAD * as_western else b""
    accents = set(raw.translate(None, bytes(range(128)) + excused))
    differing = bytes(byte for byte in accents if _letter(byte, encoding) != _letter(byte, WESTERN))
    doubt = _NOT_WESTERN.search(raw) or (differing and re.search(b"[%s]" % differing, raw))
    return WESTERN, [_ask(raw, doubt.start())] if doubt else []


def _letter(byte: int, encoding: str) -> str:
    return bytes([byte]).decode(encoding, "replace")


def _ask(raw: bytes, place: int) -> Question:
    """Shows one word of the file as each encoding would have it."""
    before = re.split(rb'[\s,;|"]', raw[max(0, place - 20) : place])[-1]
    word = before + re.split(rb'[\t\r\n,;"]', raw[place : place + 30])[0]
    readings = {encoding: word.decode(encoding, "replace") for encoding in _OFFERED}
    meanings = {name: f"{quoted_name(text)} ({name})" for name, text in readings.items() if "\ufffd" not in text[:-1]}
    line = raw.count(b"\n", 0, place) + 1
    examples = " or ".join(f"{quoted(readings[name])} ({name})" for name in list(meanings)[:3])
    text = f"The file's encoding is unclear: line {line:,} could hold {examples}."
    prompt = f"Which of these does line {line:,} hold?"
    return Question(text, "encoding", meanings | {"utf-8": meanings.get("utf-8", "None: read it as UTF-8")}, prompt)


def _check_is_text(text: str, encoding: str, is_guess: bool) -> None:
    start = text.rstrip("\0")[:1000]
    broken = start.count("\0") + (0 if is_guess else start.count("\ufffd"))
    if broken > max(3, BROKEN_SHARE * len(start)):
        raise InputError(
            f"The file is not text in {encoding}. Save it as CSV, XLSX, Parquet or JSON, "
            'or set the reading option "encoding".'
        )
    if text.rstrip("\r\n").endswith("\0\0"):
        raise InputError("The file is cut off: it ends in NUL bytes where its rows should be. Export or copy it again.")
