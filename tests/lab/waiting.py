import time


def wait_until(predicate, timeout=60, explain=None):
    """Poll until `predicate()` is true, and return its value. `explain()` words a timeout."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := predicate()):
        if time.monotonic() > deadline:
            raise TimeoutError(
                f"after {timeout} s: {explain() if explain else 'the condition is still false'}"
            )
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
