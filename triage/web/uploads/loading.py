"""The menus in which the loading rule is shown and changed. See `uploads/_loading.html`."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.http import QueryDict

from triage.domain.intake.datasets.loading_rule import LoadingRule, Mode

MODE_NAMES = {Mode.KEY: "By key", Mode.OVERLAP: "Overlapping exports", Mode.APPEND: "Append"}


@dataclass(frozen=True)
class RuleMenu:
    rule: LoadingRule
    modes: dict[Mode, str]
    columns: Sequence[str]
    unchanged: str
    """The rule as it is sent when nobody touches the menus, so that it is not taken for a choice."""


def read_rule(data: QueryDict) -> LoadingRule | None:
    """None unless a person has changed it."""
    if data.get("rule_mode") not in MODE_NAMES:
        return None
    mode = Mode(str(data["rule_mode"]))
    rule = LoadingRule(mode, tuple(data.getlist("rule_key")) if mode is Mode.KEY else (), is_chosen=True)
    return None if _spelled(rule) == data.get("rule_unchanged") else rule


def rule_menu(rule: LoadingRule, columns: Sequence[str], data: QueryDict) -> RuleMenu:
    return RuleMenu(rule, MODE_NAMES, columns, "" if read_rule(data) else _spelled(rule))


def _spelled(rule: LoadingRule) -> str:
    return repr([rule.mode.value, *sorted(rule.key)])
