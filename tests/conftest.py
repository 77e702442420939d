import pytest
from support import prices

from tailfan.cli import run


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder, and give its exit status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def price_file(tmp_path):
    path = tmp_path / "ACME.csv"
    prices(days=400).drop(columns="symbol").to_csv(path, index=False)
    return path
