"""Every detector by name. Describing one imports nothing heavy: its module loads when it is first created."""

from collections.abc import Mapping

from detection.detectors.base import Detector
from detection.detectors.info import DetectorInfo, Parameter
from detection.errors import InputError
from detection.plugins import installed

_ALL = (
    DetectorInfo(
        "zscore",
        "detection.detectors.zscore:ZScore",
        "Z-score",
        sees="One value far from its column's mean",
        misses="Odd combinations; outliers so many that they widen the spread",
    ),
    DetectorInfo(
        "iqr",
        "detection.detectors.iqr:InterquartileRange",
        "IQR fences",
        sees="One value far outside its column's quartiles, even among many outliers",
        misses="Odd combinations",
    ),
    DetectorInfo(
        "gaussian",
        "detection.detectors.gaussian:Gaussian",
        "Gaussian density",
        sees="Many values that are each a little odd",
        misses="Broken relations between columns",
    ),
    DetectorInfo(
        "mahalanobis",
        "detection.detectors.mahalanobis:Mahalanobis",
        "Mahalanobis distance",
        sees="Ordinary values that break a linear relation",
        misses="Gaps between clusters",
    ),
    DetectorInfo(
        "gmm",
        "detection.detectors.gmm:Mixture",
        "Gaussian mixture",
        sees="Rows between or beside several clusters",
        misses="Detail in curved clusters",
        parameters=(Parameter("components", "Clusters", 4, 1, 32),),
    ),
    DetectorInfo(
        "knn",
        "detection.detectors.knn:NearestNeighbour",
        "Nearest-neighbour distance",
        sees="Rows far from all others, whatever the data's shape",
        misses="A row just outside a tight cluster, when other clusters are loose",
        parameters=(Parameter("neighbours", "Neighbours", 5, 1, 200),),
    ),
    DetectorInfo(
        "lof",
        "detection.detectors.lof:LocalOutlier",
        "Local outlier factor",
        sees="Rows that are isolated for their own neighbourhood",
        misses="A clump of outliers larger than the neighbourhood",
        parameters=(Parameter("neighbours", "Neighbours", 20, 2, 200),),
    ),
    DetectorInfo(
        "iforest",
        "detection.detectors.iforest:Forest",
        "Isolation Forest",
        sees="Rows in sparse regions, with many columns",
        misses="Narrow relations between columns",
        parameters=(
            Parameter("trees", "Trees", 100, 10, 1000),
            Parameter("rows_per_tree", "Rows per tree", 256, 16, 8192),
        ),
    ),
    DetectorInfo(
        "dbscan",
        "detection.detectors.dbscan:DbscanNoise",
        "DBSCAN noise",
        sees="Rows and small clumps that belong to no cluster",
        misses="A row just outside a tight cluster, when other clusters are loose",
        parameters=(Parameter("cluster_rows", "Rows that make a cluster", 10, 2, 200),),
    ),
    DetectorInfo(
        "pca",
        "detection.detectors.pca:Reconstruction",
        "PCA reconstruction error",
        sees="Broken linear relations among many columns",
        misses="Curved relations",
        parameters=(Parameter("variance_kept", "Share of variance kept", 0.9, 0.1, 0.999),),
    ),
    DetectorInfo(
        "ocsvm",
        "detection.detectors.ocsvm:OneClass",
        "One-class SVM (SVDD)",
        sees="Rows outside a smooth boundary around known-normal data",
        misses="Detail finer than its kernel; outliers that the reference holds many of",
        parameters=(
            Parameter("outside_share", "Share of the reference left outside", 0.1, 0.001, 0.5),
            Parameter("tightness", "Tightness of the boundary", 1.0, 0.01, 100),
        ),
    ),
    DetectorInfo(
        "autoencoder",
        "detection.detectors.autoencoder:Autoencoder",
        "Autoencoder",
        sees="Broken curved relations",
        misses="Much, with fewer than some hundreds of rows",
        parameters=(
            Parameter("width", "Layer width", 32, 4, 256),
            Parameter("steps", "Training steps", 2000, 100, 20000),
        ),
    ),
    DetectorInfo(
        "deep-svdd",
        "detection.detectors.deep_svdd:DeepSvdd",
        "Deep SVDD",
        sees="Rows off the shape that known-normal data follows",
        misses="Much, with fewer than some hundreds of rows",
        parameters=(
            Parameter("width", "Layer width", 64, 4, 256),
            Parameter("steps", "Training steps", 600, 100, 20000),
        ),
    ),
    DetectorInfo(
        "seasonal",
        "detection.detectors.seasonal:Seasonal",
        "Seasonal residual",
        sees="A value that is ordinary at other hours, weekdays or months",
        misses="Anything, until the season has come round a few times",
        timed=True,
    ),
    DetectorInfo(
        "window",
        "detection.detectors.window:NearestWindow",
        "Nearest normal window",
        sees="A run of ordinary values in a shape that the series has not shown elsewhere",
        misses="A fault that the reference already holds",
        parameters=(Parameter("length", "Readings in a window", 16, 3, 512),),
        timed=True,
    ),
)
DETECTORS = {info.name: info for info in (*_ALL, *installed("triage.detectors", DetectorInfo))}


def check_parameters(name: str, parameters: Mapping[str, float]) -> dict[str, float]:
    return _info(name).checked(parameters)


def create_detector(name: str, parameters: Mapping[str, float] | None = None, *, seed: int = 0) -> Detector:
    """An unfitted detector of those that read a matrix."""
    return _info(name).create(parameters, seed=seed)


def _info(name: str) -> DetectorInfo:
    if name not in DETECTORS:
        raise InputError(f'There is no detector "{name}". Choose from: {", ".join(DETECTORS)}.')
    return DETECTORS[name]
