"""Made-up readings of a few servers, with four kinds of fault planted in them."""

from datetime import datetime

import numpy as np
import pandas as pd

HOSTS = ("web-1", "web-2", "db-1", "cache-1")
DAYS, READINGS_A_DAY = 14, 144


def server_metrics(end: datetime, seed: int = 0) -> pd.DataFrame:
    """A reading every ten minutes. In turn the hosts have a spike, a step, a stuck sensor and a gap."""
    random = np.random.default_rng(seed)
    times = pd.date_range(
        end=pd.Timestamp(end).tz_localize(None).floor("10min"), periods=DAYS * READINGS_A_DAY, freq="10min"
    )
    daytime = np.sin(2 * np.pi * (times.hour + times.minute / 60 - 8) / 24).to_numpy()
    cpu = 35 + 15 * daytime + random.normal(0, 2, (len(HOSTS), len(times)))
    latency = 80 + 10 * daytime + random.normal(0, 4, (len(HOSTS), len(times)))

    spike, step, stuck, gap = (day * READINGS_A_DAY + 50 for day in (9, 12, 10, 11))
    cpu[0, spike : spike + 3] += 45
    latency[1, step:] += 60
    cpu[2, stuck : stuck + 40] = cpu[2, stuck]
    hosts = [
        pd.DataFrame({"time": times, "host": host, "cpu_percent": cpu[place], "latency_ms": latency[place]})
        for place, host in enumerate(HOSTS)
    ]
    hosts[3] = hosts[3].drop(range(gap, gap + 30))
    return pd.concat(hosts).sort_values("time", kind="stable").round({"cpu_percent": 2, "latency_ms": 1})
