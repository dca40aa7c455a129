"""Timing whole processes, and the lines of the report."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

TRIAGE = Path(sys.executable).with_name("triage")


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int | None = None


@dataclass(frozen=True)
class Result:
    work: str
    timing: Timing
    against: str = ""
    reference: Timing | None = None

    def cells(self) -> list[str]:
        ratio = f"{self.timing.seconds / self.reference.seconds:.2f}" if self.reference else ""
        return [self.work, _describe(self.timing), self.against, _describe(self.reference), ratio]


def _describe(timing: Timing | None) -> str:
    if timing is None:
        return ""
    duration = f"{timing.seconds * 1000:.0f} ms" if timing.seconds < 1 else f"{timing.seconds:.1f} s"
    return f"{duration}, {timing.peak_bytes / 1e9:.2f} GB" if timing.peak_bytes else duration


def run(*command: object, repeats: int = 3) -> Timing:
    """The median time of a process from start to exit, and its highest peak of memory."""
    runs = [_run_once([str(word) for word in command]) for _ in range(repeats)]
    return Timing(median(seconds for seconds, _ in runs), max(peak for _, peak in runs))


def _run_once(command: list[str]) -> tuple[float, int]:
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{errors.read().decode()}")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def clock(action: Callable[[], object], repeats: int = 1) -> Timing:
    """The median time of an action in this process."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return Timing(median(seconds))
