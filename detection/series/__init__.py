"""The arithmetic of regular series: timelines, seasons, baselines and departures from them."""
