import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pytest

from detection.errors import InputError
from detection.tables import limits
from detection.tables.capped import run_capped
from detection.tables.limits import Allowance
from detection.tables.reading import draft_table, read_table
from tests.detection.files import workbook

AMPLE = Allowance(2**30, 60)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("card,amount\n" + "".join(f"c{number},{number / 4}\n" for number in range(30_000)))
    return path


def test_a_table_comes_back_whole_from_the_child(file):
    table, expected = draft_table(file), read_table(file)
    assert replace(table, rows=table.rows.tolist()) == replace(expected, rows=expected.rows.tolist())


def test_a_server_s_threads_can_read_at_once(file):
    with ThreadPoolExecutor(3) as threads:
        assert [len(table) for table in threads.map(draft_table, [file] * 3)] == [30_000] * 3


def refuse_with_process_id():
    raise InputError(str(os.getpid()))


def test_the_parser_runs_in_another_process():
    with pytest.raises(InputError, match=rf"^(?!{os.getpid()}$)\d+$"):
        run_capped(refuse_with_process_id, AMPLE)


def test_a_small_file_that_unpacks_past_the_cap_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BASE_MEMORY", 2**25)
    (path := tmp_path / "book.xlsx").write_bytes(workbook(Data=[["x" * 32_000] * 100] * 200))
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        draft_table(path)


def test_a_parser_that_hangs_is_stopped():
    with pytest.raises(InputError, match="takes longer than the limit"):
        run_capped(partial(time.sleep, 60), Allowance(2**30, 0.1))


def test_a_parser_that_dies_is_reported():
    with pytest.raises(InputError, match="limit"):
        run_capped(partial(os._exit, 134), AMPLE)


def test_a_parser_that_cannot_start_is_not_blamed_on_the_file():
    with pytest.raises(RuntimeError, match="could not start"):
        run_capped(partial(os._exit, 1), AMPLE)


def test_a_fault_in_the_parser_is_not_blamed_on_the_file():
    with pytest.raises(RuntimeError, match="invalid literal"):
        run_capped(partial(int, "x"), AMPLE)
