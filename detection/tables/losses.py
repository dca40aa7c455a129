"""How much of a file may be lost with a notice, and when a person must agree first."""

from detection.errors import InputError
from detection.tables.options import ReadOptions
from detection.tables.table import Question

FEW, FEW_SHARE = 3, 0.001
"""Past both of these, unreadable rows or cells are no longer strays."""
HOPELESS, HOPELESS_SHARE = 5, 0.1
"""Past both of these the layout must be wrong, and the file is refused."""
REPORTED_ROWS = 10
_OPTION = "unreadable"


def are_few(lost: int, total: int) -> bool:
    return lost <= max(FEW, FEW_SHARE * total)


def ask_about_loss(lost: int, total: int, fault: str) -> Question | None:
    if are_few(lost, total):
        return None
    return ask_to_go_on(f"{fault} Otherwise {lost:,} of {total:,} would be lost.")


def ask_to_go_on(text: str) -> Question:
    return Question(text, _OPTION, {"skip": "Go on without what cannot be read"})


def is_answered(question: Question, options: ReadOptions) -> bool:
    return question.option == _OPTION and options.unreadable == "skip"


def report_left_out(first_faults: list[str], count: int, rows: int, advice: str) -> tuple[list[str], list[Question]]:
    """Notices for unreadable rows, of which the first few are described, and a question if they are many."""
    if not count:
        return [], []
    if count > max(HOPELESS, HOPELESS_SHARE * rows) or not rows:
        raise InputError(f"{first_faults[0]} Too many lines are like it. {advice}")
    more = [f"{count - len(first_faults):,} more such lines were left out."] if count > len(first_faults) else []
    question = ask_about_loss(count, count + rows, f"{first_faults[0]} More lines are like it. {advice}")
    return [f"{fault} It was left out." for fault in first_faults] + more, [question] if question else []
