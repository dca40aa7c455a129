import pytest

from detection.tables.options import ReadOptions
from detection.tables.reading import read_table


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read text or bytes as a file. The file has no extension, since the reader never goes by one."""
    path = tmp_path_factory.mktemp("tables") / "file"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options))

    return read


@pytest.fixture(scope="session")
def read_column(read):
    """Read cells as one column of a semicolon file. Returns its type, its values and the notices."""

    def read_column(cells, name="x", **options):
        table = read("\n".join([f"tag;{name}", *(f"a;{cell}" for cell in cells), ""]), header_row=1, **options)
        return table.types[name], table.values[name].to_pylist(), table.notices

    return read_column
