import os
import subprocess
import sys

PLUGIN = """
from detection.detectors.base import Detector
from detection.detectors.info import DetectorInfo
from detection.reasons import Reason
from detection.signals.family import Family
from detection.signals.signal import SignalKind, Signals


class Smallest(Detector):
    def _fit(self, reference):
        pass

    def _score(self, rows):
        return -rows[:, 0]


def compute(batch):
    return Signals(views={UNLUCKY.of("size"): batch.view((batch.known["size"] == 130).to_numpy(float) * 99)})


def explain(facts, signal):
    yield Reason("An unlucky size", ("size",))


UNLUCKY = SignalKind("unlucky", is_finding=True)
SMALLEST = DetectorInfo("smallest", "house:Smallest", "Smallest", sees="Small values", misses="Large ones")
FAMILY = Family(compute, {UNLUCKY: explain})
"""
ENTRY_POINTS = "[triage.detectors]\nsmallest = house:SMALLEST\n[triage.signal_families]\nunlucky = house:FAMILY\n"
USE = """
import house, detection, pandas as pd
frame = pd.DataFrame({"size": [number + 0.5 * (number % 2) for number in range(300)]}).sample(frac=1, random_state=0)
print(detection.rank(frame, top=1, detector="smallest").index[0])
print(detection.rank(frame, top=5).loc[130, "reasons"])
"""


def test_an_installed_package_adds_a_detector_and_a_family_of_signals(tmp_path):
    (tmp_path / "house.py").write_text(PLUGIN)
    (package := tmp_path / "house-1.0.dist-info").mkdir()
    (package / "METADATA").write_text("Name: house\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(ENTRY_POINTS)
    printed = subprocess.check_output([sys.executable, "-c", USE], env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert printed.startswith(b"0\nAn unlucky size")
