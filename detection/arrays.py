"""Names for the array types that modules pass to each other."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.floating]
Scores = NDArray[np.floating]
Mask = NDArray[np.bool_]
Keys = NDArray[np.int64]
"""Each row's lasting identity. Only the order of keys may affect a result, never their values."""
