"""Delimited text, in any encoding and with any separator, as a sheet."""

import re
from collections import Counter
from itertools import islice

import numpy as np

from tailfan.core.errors import InputError
from tailfan.data.reader import limits
from tailfan.data.reader.body import Data, plain_types, read_body, split_line
from tailfan.data.reader.cells import Sheet
from tailfan.data.reader.header import HEAD, Header, Row, find_header, starts_plainly
from tailfan.data.reader.names import VALUES, meaning
from tailfan.data.reader.numbers import is_number
from tailfan.data.reader.stamps import is_clock, is_date

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]
_SEPARATORS = "\t;|,"
_LONGEST_LINE = 2**22
_STEP = 2**18
_GLANCE = 16
_ONE_CELL = re.compile(rb'(?m)^"((?:[^"\n]|"")*+)"(?=\r?$)')
_LINE = re.compile(rb"[^\n]{1,%d}\n?|\n" % (_LONGEST_LINE + 1))


def read_text(data: Data, *, dated: bool) -> Sheet:
    """The table in `data`. Columns that a program plainly wrote come typed, and the rest as text."""
    count, is_ascii = _scan(data)
    if not is_ascii:
        data = _utf8(bytes(data))
    if data.find(b"\n", 0, _LONGEST_LINE) < 0:
        data = bytes(data).replace(b"\r", b"\n")
        count = data.count(b"\n")
    if re.match(rb"\s*(<(!doctype|html|\?xml)|[\[{]\s*[\"{\[])", data[:200], re.IGNORECASE):
        raise InputError("is a web page, XML or JSON, not a table; export it as CSV")
    for size in (_GLANCE, HEAD):  # Most files start with a plain header, and many small ones are read at a time.
        mended, raw, separator = _opening(data, size, dated=dated)
        rows = [split_line(line.decode(), separator) for line in raw]
        if dated and starts_plainly(rows):
            header: Header | None = Header(1, rows[0])
            break
    else:
        header = find_header(rows, dated=dated)
    data = mended
    if header is None or (not any(map(any, rows[header.start :])) and sum(map(len, raw)) == len(data)):
        raise InputError("has no rows of data")
    body = [row for row in rows[header.start :] if any(row)] or [header.names]
    width = Counter(map(len, body)).most_common(1)[0][0]
    names = _aligned(header, body, width, separator) if header.names else _spaced(rows[: header.start], width)
    width = max(width, max((index + 1 for index, name in enumerate(names) if name), default=0))
    limits.check_shape(count - header.start, width)
    names = (names + [""] * width)[:width]
    owners = header.owners and (header.owners + [""] * width)[:width]
    bare = separator == "," and b'"' not in raw[-1]
    types = plain_types(names, body, bare=bare) if dated else {}
    columns, findings = read_body(data, sum(map(len, raw[: header.start])), header.start + 1, separator, width, types)
    proved = "." if any("." in row[index] for row in body[:5] if len(row) == width for index in types) else None
    return Sheet(names, columns, owners, header.start + 1, _usual_mark(separator, body[0]), findings, proved)


def _opening(data: Data, size: int, *, dated: bool) -> tuple[Data, list[bytes], str]:
    """The text without wrapping and padding, its first `size` lines, and its separator."""
    raw = _head(data, size)
    if (unwrapped := _unwrapped(data, raw)) is not data:
        data, raw = unwrapped, _head(unwrapped, size)
    separator = _separator(raw, dated=dated)
    if separator == " ":
        data = re.sub(rb"(?m)^ +| +(?=[ \r\n])", b"", data)
    elif f'{separator} "'.encode() in b"".join(raw):
        data = re.sub(rb'(?<=[,;|\t]) +"', b'"', data)
    else:
        return data, raw, separator
    return data, _head(data, size), separator


def _usual_mark(separator: str, row: Row) -> str | None:
    """No country that writes 31.01.2024 groups digits with commas."""
    if separator != ";":
        return "."
    return "," if any(re.match(r"\d\d\.\d\d\.\d\d", cell) for cell in row) else None


def _scan(data: Data) -> tuple[int, bool]:
    """The number of lines, and whether there is nothing to decode. Small steps stay in the processor's cache."""
    codes = np.frombuffer(data, np.int8)
    lines, is_ascii = 0, True
    for start in range(0, len(codes), _STEP):
        step = codes[start : start + _STEP]
        lines += int(np.count_nonzero(step == ord("\n")))
        is_ascii = is_ascii and bool(step.min() > 0)
    return lines, is_ascii


def _utf8(data: bytes) -> bytes:
    import charset_normalizer

    # Tables of figures score badly as prose: a high threshold keeps each valid reading, of which UTF-8 is surest.
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    if match is None:
        raise InputError("is not text, Parquet or a workbook; save it as CSV in UTF-8")
    return str(match).encode()


def _head(data: Data, size: int) -> list[bytes]:
    lines = [match[0] for match in islice(_LINE.finditer(data), size)]
    for index in reversed(range(len(lines) - 1)):  # A heading that wraps has a line break within its quotes.
        if b'"' in lines[index] and lines[index].count(b'"') % 2 and lines[index + 1].count(b'"') % 2:
            lines[index : index + 2] = [lines[index] + lines[index + 1]]
    limits.check(max(map(len, lines), default=0), _LONGEST_LINE, "bytes in a line")
    return lines


def _unwrapped(data: Data, raw: list[bytes]) -> Data:
    """A spreadsheet that expects the other separator puts each line into one cell, and saves it as one cell."""
    lines = [line.strip() for line in raw[-20:] if line.strip(b";, \r\n")]
    if lines and all(line.endswith(b";") and b";" not in line.rstrip(b";") for line in lines):
        data = re.sub(rb"(?m);+(?=\r?$)", b"", data)
        lines = [line.rstrip(b";") for line in lines]
    cells = [match[1] for line in lines if (match := _ONE_CELL.fullmatch(line))]
    if 2 * sum(re.search(rb"[,;\t]", cell) is not None and not is_date(cell.decode()) for cell in cells) > len(lines):
        return _ONE_CELL.sub(lambda match: match[1].replace(b'""', b'"'), data)
    return data


def _separator(raw: list[bytes], *, dated: bool) -> str:
    """The separator that most lines hold outside quotes. A comma comes last, since it may be a decimal mark."""
    text = b"\n".join([line[:2000].strip() for line in raw if not line.isspace()][-30:]).decode(errors="ignore")
    lines = re.sub(r'"[^"\n]*"', "", text).split("\n")
    if not dated and 2 * sum(re.fullmatch(r"[A-Za-z, .]+ \d\d?, \d{4}", line) is not None for line in lines) > len(
        lines
    ):
        return ";"  # a list of dates such as Jan 5, 2021
    counts = {separator: sum(separator in line for line in lines) for separator in _SEPARATORS}
    for separator, count in counts.items():
        if 2 * count > len(lines):
            return separator
    if any(counts.values()):
        return max(counts, key=counts.__getitem__)
    return " " if dated or all(" " in line for line in lines) else ";"


def _spaced(above: list[Row], width: int) -> Row:
    """The names in a line that has spaces or tabs between them, above rows that have another separator."""
    names = " ".join(above[-1]).split() if above else []
    return names if len(names) == width and any(meaning(name)[0] == "close" for name in names) else []


def _aligned(header: Header, body: list[Row], width: int, separator: str) -> Row:
    """The names over the right columns. R leaves out the name of its first column, and others that of the last."""
    names = header.names
    if 2 * sum(any(row[len(names) :]) for row in body) <= len(body):
        return names
    if width == len(names) + 1 and not (meaning(names[0])[0] in ("date", "time") and is_date(body[0][0])):
        dates = [index for index, cell in enumerate(body[0][:width]) if is_date(cell)]
        if dates and (dates[0] == 0 or meaning(names[dates[0] - 1])[0] == "date"):
            return ["", *names]
    timed = len(body[0]) == len(names) + 1 > 2 and is_date(body[0][0]) and is_clock(body[0][1])
    if timed and meaning(names[1])[0] in VALUES:
        return [names[0], "time", *names[1:]]
    # Only a comma or a space can cut a number in two.
    cells = [cell for name, cell in zip(names, body[0], strict=False) if cell and meaning(name)[0] in VALUES]
    if separator not in ", " and len(cells) > 3 and all(is_number(cell.lstrip("'")) for cell in cells):
        return names
    raise InputError(
        f"line {header.start + 1} has {width} cells under a header of {len(names)}; "
        "a number that holds the separator needs quotes"
    )
