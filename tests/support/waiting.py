import time


def wait_for(condition, seconds=120):
    """Return the condition's first true value. The limit is generous, so that only a real fault reaches it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still not true after {seconds} s"
        time.sleep(0.05)
    return value
