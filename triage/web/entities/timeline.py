"""An entity's rows over time, as a chart."""

import numpy as np
import pandas as pd

from triage.domain.desk.entities.profile import Profile
from triage.web.charts import Axis, Chart, Series, Tone
from triage.web.desk.rows import label_of

MOST_DOTS = 1000
BARS = 60


def timeline_of(profile: Profile) -> Chart | None:
    """A dot for each row, or bars of how many there were if they are too many or share no measure."""
    if not (profile.time and profile.first_seen):
        return None
    plotted = profile.plotted
    times = plotted["time"]
    is_dated = times.notna().to_numpy()
    kinds: list[tuple[str, Tone, np.ndarray]] = [
        ("Other rows", "accent", ~profile.is_confirmed),
        ("Confirmed", "bad", profile.is_confirmed),
    ]
    kinds = [(name, tone, is_kind & is_dated) for name, tone, is_kind in kinds if (is_kind & is_dated).any()]
    is_comparable = not profile.amount or len(profile.amount.by_currency) == 1
    if profile.measure and is_comparable and profile.rows <= MOST_DOTS:
        values = plotted["measure"].astype(float)
        dots = [
            Series(name, list(zip(times[shown], values[shown], strict=True)), "dots", tone)
            for name, tone, shown in kinds
        ]
        name = label_of(profile.dataset.ranking, profile.measure)
        return Chart(f"{name} of its rows over time", dots, Axis("time"), Axis(title=name))
    step = max((times.max() - times.min()) / BARS, pd.Timedelta(minutes=1))
    places = ((times - times.min()) // step).fillna(0).to_numpy(int)
    bars = [Series(name, _bars(places[shown], times.min(), step), "bar", tone, True) for name, tone, shown in kinds]
    return Chart("Its number of rows over time", bars, Axis("time"), Axis(title="Rows", whole=True))


def _bars(places: np.ndarray, start: pd.Timestamp, step: pd.Timedelta) -> list[tuple]:
    return [(start + place * step, int(rows)) for place, rows in enumerate(np.bincount(places, minlength=BARS + 1))]
