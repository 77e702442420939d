import pytest

from tailfan.data.options import ReadOptions
from tailfan.data.reader import read_prices


@pytest.fixture
def write(tmp_path):
    def write(content, name="ABC.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def read(write):
    """The tables in a text, by symbol."""

    def read(content, **options):
        tables, failures = read_prices(write(content), ReadOptions(**options))
        assert not failures
        return {table.symbol: table for table in tables}

    return read
