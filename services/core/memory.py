"""Python's cycle collector, for processes that handle events in bulk."""

import gc


def collect_less() -> None:
    """Call this once the imports are done.

    A batch is thousands of short-lived objects with no cycles. By default they would set off scan after scan,
    of themselves and of all that the imports made.
    """
    gc.freeze()
    gc.set_threshold(50_000)
