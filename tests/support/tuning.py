from contextlib import ExitStack

import pytest

from detection import tuning


@pytest.fixture
def tune():
    """`tune("shares", greed=1)` holds until the test ends."""
    with ExitStack() as stack:
        yield lambda section, **values: stack.enter_context(tuning.varied(section, **values))
