"""What a person says about a file."""

from django import forms

from detection.tables.logs.layouts import MAX_PATTERN_LENGTH
from detection.tables.options import SEPARATORS, ReadOptions
from detection.tables.table import DateOrder, DecimalMark, Format, Layout
from triage.domain.intake.uploads.reading import OPTIONS
from triage.infrastructure.upload_limit import MAX_UPLOAD_BYTES, too_large
from triage.models import Dataset
from triage.web.forms import TimezoneField


class FileForm(forms.Form):
    file = forms.FileField(
        allow_empty_file=True,
        widget=forms.FileInput({"data-most-bytes": MAX_UPLOAD_BYTES, "data-too-large": too_large(MAX_UPLOAD_BYTES)}),
        help_text="CSV, Excel, Parquet, JSON or a log, zipped or not. Nothing is added before you have seen it.",
    )


class NewDatasetForm(forms.ModelForm):
    timezone = TimezoneField(help_text="Of the review day, and of times without an offset.")

    class Meta:
        model = Dataset
        fields = ["name", "capacity", "timezone"]
        help_texts = {"capacity": "The length of the queue."}


class ReadingForm(forms.Form):
    sheet = forms.CharField(required=False, max_length=200, widget=forms.Select)
    encoding = forms.CharField(required=False, max_length=40, widget=forms.TextInput({"size": 12}))
    separator = forms.ChoiceField(
        required=False, choices=[("", "Automatic"), *((n, n.title()) for n in (*SEPARATORS, "space"))]
    )
    header_row = forms.IntegerField(required=False, min_value=0, max_value=10_000, label="Header row (0 for none)")
    decimal = forms.ChoiceField(
        label="Numbers",
        required=False,
        choices=[("", "Automatic"), (DecimalMark.POINT.value, "1,234.5"), (DecimalMark.COMMA.value, "1.234,5")],
    )
    date_order = forms.ChoiceField(
        label="Dates",
        required=False,
        choices=[
            ("", "Automatic"),
            (DateOrder.DAY_FIRST.value, "Day first"),
            (DateOrder.MONTH_FIRST.value, "Month first"),
        ],
    )
    unreadable = forms.ChoiceField(
        label="Unreadable rows and cells",
        required=False,
        choices=[("", "Ask if there are many"), ("skip", "Go on without them")],
    )
    pattern = forms.CharField(
        label="Pattern for a log's lines",
        required=False,
        max_length=MAX_PATTERN_LENGTH,
        widget=forms.TextInput({"size": 60, "class": "font-monospace", "spellcheck": "false"}),
        help_text=r"Each named group becomes a column, as in (?P<time>\S+) (?P<user>\w+) (?P<message>.*)",
    )

    def options(self, timezone: str) -> ReadOptions:
        """From the fields that are filled in and valid."""
        self.is_valid()
        given = {name: value for name, value in self.cleaned_data.items() if value not in ("", None)}
        return OPTIONS.validate_python(given | {"timezone": timezone})

    def show(self, layout: Layout, asked: list[str]) -> None:
        """Keep the fields that apply to this file and are not being asked about, with what was found in each."""
        if layout.sheets:
            self.fields["sheet"].widget.choices = [("", f"Automatic: {layout.sheet}"), *((s, s) for s in layout.sheets)]
        for name in ("encoding", "header_row"):
            self.fields[name].widget.attrs["placeholder"] = getattr(layout, name)
        if found := next((name for name, mark in SEPARATORS.items() if mark == layout.separator), None):
            widget = self.fields["separator"].widget
            widget.choices = [("", f"Automatic: {found}"), *widget.choices[1:]]
        self.fields["pattern"].widget.attrs["placeholder"] = f"Automatic: {layout.log}" if layout.log else ""
        applies = {
            "sheet": len(layout.sheets) > 1,
            "encoding": layout.encoding,
            "separator": layout.encoding and layout.format is not Format.JSON,
            "pattern": layout.encoding and layout.format is not Format.JSON,
            "header_row": layout.header_row is not None,
        }
        for name in [*asked, *(name for name, does in applies.items() if not does)]:
            self.fields.pop(name, None)
