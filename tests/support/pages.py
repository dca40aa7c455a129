"""The forms of a page, as a browser would send them."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin


@dataclass
class PageForm:
    address: str
    values: dict[str, list[str]] = field(default_factory=dict)
    controls: list[str] = field(default_factory=list)
    """The names of what a person can fill in."""

    def send(self, client, **typed):
        """An empty list unticks a box."""
        return client.post(self.address, self.values | typed)


def forms_on(response):
    """Those that post."""
    parser = _Forms(response.wsgi_request.get_full_path())
    parser.feed(response.text)
    return parser.forms


def form_with(response, control):
    return next(form for form in forms_on(response) if control in form.controls)


class _Forms(HTMLParser):
    def __init__(self, address):
        super().__init__()
        self.forms, self._address = [], address
        self._form = self._select = self._textarea = None
        self._is_template = False

    def handle_starttag(self, tag, attrs):
        attributes = dict(attrs)
        name, value = attributes.get("name"), attributes.get("value") or ""
        self._is_template |= tag == "template"
        if tag == "form" and attributes.get("method") == "post":
            self._form = PageForm(urljoin(self._address, attributes.get("action", "")).partition("#")[0])
            self.forms.append(self._form)
        if not self._form or self._is_template or "disabled" in attributes:
            return
        if tag == "option" and self._select and ("selected" in attributes or not self._form.values[self._select]):
            self._form.values[self._select] = [value]
        if tag in ("input", "select", "textarea") and name:
            self._add(tag, name, value, attributes)

    def _add(self, tag, name, value, attributes):
        kind, values = attributes.get("type"), self._form.values.setdefault(name, [])
        if kind != "hidden":
            self._form.controls.append(name)
        if tag == "select":
            self._select = name
        elif tag == "textarea":
            self._textarea = name
        elif kind in ("checkbox", "radio"):
            values += [value or "on"] if "checked" in attributes else []
        elif kind != "file":
            values.append(value)

    def handle_data(self, data):
        if self._textarea:
            self._form.values[self._textarea] = [re.sub("\r?\n", "\r\n", data.removeprefix("\n"))]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._select = self._textarea = None
        elif tag == "template":
            self._is_template = False
        elif tag == "form":
            self._form = None
