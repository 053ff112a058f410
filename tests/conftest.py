from pathlib import Path

import numpy as np
import pandas as pd
import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data_folder():
    if not DATA.is_dir():
        pytest.skip("the real data sets are not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def real(data_folder):
    def load(name):
        frame = pd.read_csv(data_folder / f"{name}.csv.gz", keep_default_na=False, na_values=[""])
        return frame.iloc[:, :-1], frame.iloc[:, -1]

    return load


@pytest.fixture
def mixed():
    """300 rows with numbers, text, ties and gaps. `signal` and `colour` tell the class."""
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 300)
    X = pd.DataFrame(
        {
            "noise": rng.normal(size=300),
            "signal": y * 2 + rng.normal(size=300),
            "town": rng.choice(["a", "b", "c", None], 300),
            "colour": np.where(rng.random(300) < 0.8, np.array(["red", "blue"])[y], "green"),
            "count": rng.integers(0, 5, 300),
            "gappy": np.where(rng.random(300) < 0.2, np.nan, rng.normal(size=300)),
        }
    )
    return X, pd.Series(np.array(["no", "yes"])[y], name="label")
