"""The script that Triage replaces: python notebook.py iforest|adengine FILE. It sees only the number columns."""

import sys

import numpy as np
import pandas as pd


def main(method: str, path: str) -> None:
    rows = pd.read_csv(path)
    matrix = rows.select_dtypes("number").to_numpy()
    if method == "iforest":
        from sklearn.ensemble import IsolationForest

        scores = -IsolationForest(random_state=0).fit(matrix).score_samples(matrix)
    else:
        from pyod.utils.ad_engine import ADEngine

        scores = ADEngine().investigate(matrix).consensus["scores"]
    print(rows.iloc[np.argsort(-scores)[:50]].to_csv())


if __name__ == "__main__":
    main(*sys.argv[1:])
