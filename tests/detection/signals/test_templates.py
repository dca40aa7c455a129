"""What does not set one kind of line apart from another."""

import pyarrow as pa

from detection.signals.text.corpus import Corpus
from detection.signals.text.templates import Templates


def test_a_hardware_address_or_a_named_day_makes_no_new_kind_of_line():
    lines = [
        "port FF:F2:9F:16:E2:DC came up at Fri Jul 01 08:16:53 2005",
        "port AA:BB:CC:DD:EE:FF came up at Thu Aug  4 15:29:45 2005",
        "port AA:BB:CC:DD:EE:FF went down at Thu Aug  4 15:29:45 2005",
    ]
    first, same, other_event = Templates.of(Corpus.of(pa.chunked_array([lines]))).of_row
    assert first == same != other_event
