"""From a file, a folder, a frame or a download to raw tables, one a symbol.

`files` unpacks; `text`, `workbook` and `frames` make a sheet of cells under the header that `header` finds; `melted`
gives each field a column; `dating` and `layout` say which column is which, from the tables in `names`; `numbers` and
`stamps` parse; `tables` puts it together.
"""

from tailfan.data.reader.plain import read_table
from tailfan.data.reader.sources import read_prices, read_series
from tailfan.data.reader.stamps import parse_stamps

__all__ = ["parse_stamps", "read_prices", "read_series", "read_table"]
