"""Requests that Schemathesis generates from the API's own description, valid and not."""

from collections import Counter

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.system.addresses import records_of
from tests.system.populated import populate
from triage.domain.upkeep.accounts.tokens import create_token
from triage.models import User
from triage.wsgi import application

pytestmark = pytest.mark.stress

REQUESTS_AN_OPERATION = 60


@pytest.fixture
def forgetful_application():
    """Rolls each request back, so that one that removes the dataset does not turn all the rest into 404s."""

    def forgetful(environ, start_response):
        with transaction.atomic():
            body = list(application(environ, start_response))
            transaction.set_rollback(True)
        return body

    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield forgetful
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_no_request_gets_a_server_error(run_jobs, forgetful_application, capsys):
    records = records_of(populate(run_jobs))
    headers = {"Authorization": f"Token {create_token(User.objects.get(username='lead'), 'contract')}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", forgetful_application)
    statuses, errors = Counter(), {}

    @settings(max_examples=REQUESTS_AN_OPERATION, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(data=st.data(), names_real_records=st.sampled_from([True, True, True, False]))
    def send(operation, data, names_real_records):
        case = data.draw(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
        if names_real_records:
            case.path_parameters = {name: records.get(name, value) for name, value in case.path_parameters.items()}
        status = case.call(headers=headers).status_code
        statuses[status] += 1
        if status >= 500:
            errors[operation.label] = case.path_parameters, case.query, case.body

    for operation in schema.get_all_operations():
        send(operation.ok())

    assert errors == {}
    assert {200, 201, 202, 204, 400, 404} <= statuses.keys()
    with capsys.disabled():
        print(f"\n{statuses.total()} generated requests, by status: {dict(sorted(statuses.items()))}")
