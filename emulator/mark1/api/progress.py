"""A progress bar that shows only on a terminal, and only once a job turns out to be long."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

PATIENCE_S = 0.7


@contextmanager
def progress_bar(title: str, wanted: bool) -> Iterator[Callable[[float], None] | None]:
    """Yield a function to call with the share that is done; None if no bar is `wanted`."""
    if not wanted:
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console, began = Console(stderr=True), time.monotonic()
    is_seen = console.is_terminal or console.is_jupyter
    bar = Progress(console=console, transient=True, disable=not is_seen, redirect_stdout=False)
    task = bar.add_task(escape(title), total=1)
    with ExitStack() as stack:

        def report(share: float) -> None:
            bar.update(task, completed=share)
            if is_seen and not bar.live.is_started and time.monotonic() - began > PATIENCE_S:
                stack.enter_context(bar)

        yield report
