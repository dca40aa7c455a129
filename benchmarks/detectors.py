"""What each detector costs on generated rows: python benchmarks/detectors.py [ROWS]"""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from detection.detectors.registry import DETECTORS, create_detector
from detection.ranking.assessment import assess
from detection.ranking.settings import RankingSettings
from detection.tables.roles import Roles

COLUMNS, SERIES = 15, 1_000
SERIES_RUNS = {"series, 1 measure": 1, "series, 4 measures": 4}


def on_matrix(name: str, rows: int) -> Callable[[], object]:
    matrix, detector = np.random.default_rng(0).normal(size=(rows, COLUMNS)), create_detector(name)
    return lambda: detector.fit(matrix).score(matrix)


def on_series(name: str, rows: int) -> Callable[[], object]:
    measures = tuple(f"measure {number}" for number in range(SERIES_RUNS.get(name, 1)))
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, len(measures))), columns=measures)
    hours, hosts = np.divmod(np.arange(rows), SERIES)
    frame["time"] = pd.to_datetime(hours, unit="h", utc=True)
    frame["host"] = pd.Categorical.from_codes(hosts, [f"host {number}" for number in range(SERIES)])
    settings = RankingSettings(detectors={name: {}} if name in DETECTORS else {})
    return lambda: assess(frame, None, Roles("time", ("host",), measures=measures, series=True), settings)


def cost(name: str, rows: int) -> tuple[float, float]:
    """Processor seconds on one thread, and the megabytes of the whole process at its peak."""
    work = (on_series if name in SERIES_RUNS or DETECTORS[name].timed else on_matrix)(name, rows)
    with threadpool_limits(1):
        start = time.process_time()
        work()
        seconds = time.process_time() - start
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main(rows: int) -> None:
    names = [*DETECTORS, *SERIES_RUNS]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_process:
        costs = dict(zip(names, fresh_process.map(cost, names, [rows] * len(names)), strict=True))
    print(f"{'':20}{'seconds':>8}{'to iforest':>12}{'peak MB':>9}")
    for name, (seconds, megabytes) in costs.items():
        print(f"{name:20}{seconds:8.1f}{seconds / costs['iforest'][0]:12.2f}{megabytes:9.0f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
