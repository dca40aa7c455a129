"""Lines of key=value."""

import re

_KEY = r"[A-Za-z_@][\w.@/-]{0,99}+"
_LOGFMT = re.compile(rf"""(?<![^\s,;'])({_KEY})=(?:"((?:[^"\\]|\\.)*+)"|(?!'\w+=)(\S*))""")
_CEF_KEY = re.compile(r"(?:^| )([\w.\[\]-]{1,100}+)=")
_LEEF_DELIMITER = re.compile(r"(?:0?[xX]([\da-fA-F]{2,4})|([^|]?))\|")
_ESCAPE = re.compile(r'\\([nrt"=|\\])')
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


def logfmt_pairs(text: str) -> dict[str, str]:
    """A value with spaces is in quotes."""
    return {key: _unescaped(quoted) or _bare(bare) for key, quoted, bare in _LOGFMT.findall(text)}


def outside_pairs(text: str) -> str:
    return _LOGFMT.sub("", text).strip(" \t,;")


def logfmt_line(text: str) -> dict[str, str]:
    """The pairs, with any words outside them, and any trace below them, added to the message."""
    line, _, trace = text.partition("\n")
    pairs = logfmt_pairs(line)
    if extra := outside_pairs(line) + (f"\n{trace}" if trace else ""):
        message = "msg" if "msg" in pairs else "message"
        pairs[message] = f"{pairs.get(message, '')} {extra}".strip().replace(" \n", "\n", 1)
    return pairs


def leef_pairs(text: str) -> dict[str, str]:
    """Tabs stand between them, unless version 2 names another character, which it may do in hexadecimal."""
    delimiter = "\t"
    if named := _LEEF_DELIMITER.match(text):
        delimiter, text = chr(int(named[1], 16)) if named[1] else named[2] or delimiter, text[named.end() :]
    # Relays turn tabs into spaces.
    return cef_pairs(text.replace(delimiter, " "))


def cef_pairs(text: str) -> dict[str, str]:
    """A value runs up to the next key. A custom field, such as cs1, takes the name that cs1Label gives it."""
    _, *parts = _CEF_KEY.split(text)
    pairs = {key: _unescaped(value.strip()) for key, value in zip(parts[::2], parts[1::2], strict=True)}
    for key in [key for key in pairs if pairs.get(f"{key}Label")]:
        if key in pairs and pairs.get(f"{key}Label", key) not in pairs:
            value = pairs.pop(key)
            pairs[pairs.pop(f"{key}Label")[:100]] = value
    return pairs


def _bare(value: str) -> str:
    """Without the punctuation around it. Mail servers write to=<ann@example.org>."""
    value = value.rstrip(",;'")
    return value[1:-1] if value.startswith("<") and value.endswith(">") else value


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), text) if "\\" in text else text
