"""A new field that can hold text must be cleaned by an erasure, or be declared here to need none."""

import pytest
from django.apps import apps
from django.db import models

from triage.domain.store.privacy.fields import TEXTS
from triage.models import CaseEntry, User

CLEANED_BY_A_STEP_OF_THEIR_OWN = {
    "Alert": "cells reasons",
    "BlockedRow": "entities",
    "Draft": "source options",
    "MentionedValue": "column value",
    "NamedList": "name paths",
    "Dataset": "added_columns",
    "Rule": "stored_conditions",
    "Segment": "bounds",
    "Source": "unmatched",
}
HOLD_NO_ONES_VALUES = {
    "Alert": "covers kind source",
    "ApiToken": "name digest",
    "Attachment": "path sha256",
    "AuditEvent": "actor address dataset detail",
    "CacheEntry": "key value",
    "Calibration": "aim reason stored_map",
    "Clearance": "database",
    "Connection": "name label sealed_access",
    "Dataset": "name timezone weekday_capacity days_off columns read_options stored_roles stored_ranking chosen "
    "masked_columns column_notes stored_rule",
    "DerivedColumn": "name role",
    "NamedList": "key columns",
    "Case": "closing_stakes",
    "DriftNotice": "kind column",
    "Erasure": "column salt digest other_values kept_columns",
    "Event": "data link once",
    "Invitation": "digest",
    "Job": "kind arguments fingerprint sequence worker",
    "Membership": "weekday_capacity days_off",
    "OutcomeImport": "meanings",
    "Pull": "version digest cursor seen span_start span_end span_seen",
    "Push": "key digest",
    "Queue": "pool hidden",
    "RankedRows": "keys places",
    "RemovedRow": "columns",
    "ResetLink": "digest",
    "Scoring": "basis blocks prepared_blocks eligibility ledger_hits shortlist",
    "Segment": "path periods",
    "Source": "id_column outcome_column cursor_column pattern",
    "Study": "detectors columns plan",
    "Subscription": "service sealed_url events",
    "Upload": "source options roles answers updated_columns style digest fold_key",
    "UrgentRows": "keys",
    "GatheredRows": "keys suspicious",
    "User": "password username first_name last_name email",
    "Webhook": "name label sealed_url sealed_secret events",
    "Worker": "name",
}
SIGN_IN_APPS = {"account", "auth", "axes", "contenttypes", "mfa", "sessions", "socialaccount", "usersessions"}
TEXT_FIELDS = (models.CharField, models.TextField, models.JSONField, models.BinaryField)


def test_every_text_field_is_cleaned_or_holds_no_ones_values():
    fields = [
        f"{model.__name__}.{field.name}"
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if isinstance(field, TEXT_FIELDS) and not field.choices and model._meta.app_label not in SIGN_IN_APPS
    ]
    declared = [f"{model.__name__}.{name}" for model, texts in TEXTS.items() for name in texts.stored]
    for listed in (CLEANED_BY_A_STEP_OF_THEIR_OWN, HOLD_NO_ONES_VALUES):
        declared += [f"{model}.{name}" for model, names in listed.items() for name in names.split()]
    assert sorted(fields) == sorted(declared)


@pytest.mark.parametrize("model", TEXTS)
def test_a_record_that_is_printed_whole_shows_none_of_its_texts(model):
    """`{{ upload }}` and f"{source}" pass no reader."""
    record = model(user=User()) if model is CaseEntry else model()
    vars(record).update(dict.fromkeys(TEXTS[model].stored, "hush"))
    assert "hush" not in f"{record} {record!r}"
