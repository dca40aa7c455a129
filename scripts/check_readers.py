"""A mypy plugin that keeps the pages' and the API's code from reading values past their reader.

Import contracts cannot see `upload.name`, since only its type tells it from `user.name`.
tests/triage/web/unbound_reads.py has an example of each kind that is refused.
"""

from collections.abc import Callable
from functools import cached_property
from pathlib import PurePath

from mypy.errorcodes import ErrorCode
from mypy.nodes import StrExpr
from mypy.plugin import AttributeContext, FunctionContext, FunctionSigContext, MethodContext, MethodSigContext, Plugin
from mypy.types import FunctionLike, Instance, Type, flatten_nested_unions

INTERFACES = ("triage/web/", "triage/api/", "triage/templatetags/", "triage/downloads.py")
UNBOUND = ErrorCode("unbound", "A value is read past its reader", "Triage")
ADVICE = "This is read past its reader. Use `Shown`, `refusal_text`, `privacy.blindness` or a function of the domain."
RAW = {
    "triage.domain.store.storage.rows.StoredRows.values",
    "triage.domain.store.privacy.entities.Entity._stored",
    "triage.models.alerts.Alert.objects",
    "triage.models.alerts.Alert.with_withdrawn",
    "triage.models.datasets.Dataset.alerts",
    "triage.models.queues.Queue.alerts",
}
QUERIES = ("django.db.models.query.QuerySet", "django.db.models.manager.BaseManager")


class ReaderPlugin(Plugin):
    @cached_property
    def _guarded(self) -> set[str]:
        from triage.domain.store.privacy.shown import SHOWINGS  # Only once Django's plugin has set up the models.

        # mypy names an inherited field by the class that declares it.
        return RAW | {f"{each.__module__}.{each.__name__}.{field}" for model, field in SHOWINGS for each in model.mro()}

    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], Type] | None:
        return self._check_attribute if fullname in self._guarded else None

    get_class_attribute_hook = get_attribute_hook

    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], FunctionLike] | None:
        return self._check_query if fullname.endswith((".values", ".values_list")) else None

    def get_function_signature_hook(self, fullname: str) -> Callable[[FunctionSigContext], FunctionLike] | None:
        return self._check_copy if fullname.endswith(".model_to_dict") else None

    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        return self._check_wording if fullname == "builtins.str" else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        """mypy reads an f-string as calls of `format`."""
        return self._check_wording if fullname == "builtins.str.format" else None

    def _check_wording(self, call: FunctionContext | MethodContext) -> Type:
        given = flatten_nested_unions([each for group in call.arg_types for each in group])
        if any(isinstance(each, Instance) and each.type.has_base("detection.errors.InputError") for each in given):
            _refuse(call)
        return call.default_return_type

    def _check_attribute(self, call: AttributeContext) -> Type:
        if not call.is_lvalue:
            _refuse(call)
        return call.default_attr_type

    def _check_query(self, call: MethodSigContext) -> FunctionLike:
        """By a field's name alone, since a lookup may lead to any model."""
        if isinstance(call.type, Instance) and any(map(call.type.type.has_base, QUERIES)):
            arguments = [each for group in call.args for each in group]
            names = {each.value.rpartition("__")[2] for each in arguments if isinstance(each, StrExpr)}
            if not arguments or names & {name.rpartition(".")[2] for name in self._guarded}:
                _refuse(call)
        return call.default_signature

    def _check_copy(self, call: FunctionSigContext) -> FunctionLike:
        _refuse(call)
        return call.default_signature


def _refuse(call: AttributeContext | FunctionContext | FunctionSigContext | MethodContext | MethodSigContext) -> None:
    if any(part in PurePath(call.api.path).as_posix() for part in INTERFACES):
        call.api.fail(ADVICE, call.context, code=UNBOUND)


def plugin(version: str) -> type[Plugin]:
    return ReaderPlugin
