"""The history of a dataset's settings."""

from triage.models import Change, Dataset, User


def record_change(
    dataset: Dataset, user: User | None, subject: str, before: object = None, after: object = None
) -> None:
    Change.objects.create(dataset=dataset, user=user, subject=subject, before=_text(before), after=_text(after))


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.12g}"
        case list() | tuple():
            return ", ".join(_text(item) or "–" for item in value)
        case dict():
            return "; ".join(f"{name}: {_text(item)}" for name, item in value.items() if _text(item))
    return str(value)
