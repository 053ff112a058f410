"""One selection's page, plots and notebook form."""

import json
import subprocess
import sys

PROGRAM = """
import json, sys
import numpy as np
from fsframe.fitting.fit import select
from fsframe.fitting.settings import Settings
from fsframe.reporting.explanation import explanation
from fsframe.reporting.report import write_report

X = np.random.default_rng(0).normal(size=(200, 3))
selection = select(X, X[:, 1] > 0, Settings(exclude=[2]))
print(json.dumps(explanation(selection), allow_nan=False))
write_report(sys.argv[1], selection, Settings(), facts={"file": "a&b.csv"})
assert "sklearn" not in sys.modules
"""


def test_the_explanation_is_strict_json_and_neither_it_nor_the_page_needs_scikit_learn(tmp_path):
    done = subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "page.html"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    columns = json.loads(done.stdout)
    assert (columns["kept"], columns["gain"][2]) == ([False, True, False], None)
    assert "a&amp;b.csv" in (tmp_path / "page.html").read_text("utf-8")
