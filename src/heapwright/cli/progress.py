"""A progress bar on standard error, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

from heapwright.report.text import count
from heapwright.result import Result


def with_progress(results: Iterator[Result], total: int) -> Iterator[Result]:
    """Passes the results on. The bar is taken down while the caller prints one."""
    columns = (SpinnerColumn(), BarColumn(), MofNCompleteColumn(), "{task.description}", TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("inputs", total=total)
        functions: set[object] = set()
        findings: set[object] = set()
        for result in results:
            bar.stop()
            yield result
            functions |= {(part.name, part.position) for part in result.functions}
            findings |= {finding[:3] for finding in result.findings}
            done = f"inputs, {count(len(functions), 'function')}, {count(len(findings), 'finding')}"
            bar.update(task, advance=1, description=done)
            bar.start()
