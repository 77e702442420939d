"""A progress bar for long work."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tailfan.engine.walk import Progress


@contextmanager
def progress_bar(label: str) -> Iterator[Progress | None]:
    """A bar on standard error where that is a terminal, which goes away when the work is done."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = *progress.Progress.get_default_columns()[:2], progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
