import re
from collections import Counter
from pathlib import Path

import detection


def test_no_two_types_of_the_library_share_a_name():
    sources = (path.read_text(encoding="utf-8") for path in Path(detection.__file__).parent.rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.MULTILINE))

    assert [name for name, count in names.items() if count > 1] == []
