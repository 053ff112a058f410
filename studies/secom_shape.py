"""Writes a table of SECOM's shape: 1,567 x 590, with gaps, constant columns and 7% positives.

Usage: python studies/secom_shape.py FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

ROWS, COLUMNS, POSITIVES, INFORMATIVE, CONSTANT = 1567, 590, 110, 20, 100


def generate() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    y = rng.permutation(ROWS) < POSITIVES
    X = rng.normal(size=(ROWS, COLUMNS))
    X[:, :INFORMATIVE] += y[:, None] * rng.uniform(0.5, 1.5, INFORMATIVE)
    X[:, -CONSTANT:] = 0
    X[rng.random(X.shape) < rng.beta(0.2, 4, COLUMNS)] = np.nan
    names = [f"signal_{j}" if j < INFORMATIVE else f"other_{j}" for j in range(COLUMNS)]
    frame = pd.DataFrame(X.round(4), columns=names).iloc[:, rng.permutation(COLUMNS)]
    return frame.assign(**{"class": np.where(y, "fail", "pass")})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    generate().to_csv(folder / "secom_shape.csv", index=False)
