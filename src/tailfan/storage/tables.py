"""Writing tables as CSV, Parquet or JSON."""

from pathlib import Path

import pandas as pd

from tailfan.core.errors import InputError

FORMATS = (".csv", ".parquet", ".json")


def table_format(path: Path) -> str:
    """The format that a file's name asks for."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: the name must end in {', '.join(FORMATS[:-1])} or {FORMATS[-1]}")
    return path.suffix.lower()


def write_table(frame: pd.DataFrame, path: Path, suffix: str) -> None:
    """Write `frame` in the format of `suffix`. In CSV, text that a spreadsheet would run gets a leading apostrophe."""
    if suffix == ".parquet":
        text = [name for name in frame if frame[name].dtype.kind == "O"]
        frame.to_parquet(path, index=False, use_dictionary=text)
    elif suffix == ".json":
        stamps = {name: frame[name].map(pd.Timestamp.isoformat) for name in frame if frame[name].dtype.kind == "M"}
        frame.assign(**stamps).to_json(path, orient="records", double_precision=15, indent=1)
    else:
        text = frame.select_dtypes(["object", "str"]).replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
        frame.assign(**text).to_csv(path, index=False, compression=None)
