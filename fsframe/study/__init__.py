"""Fair comparison of selectors: held-out scores, stability, sweeps, plots and a report."""

from fsframe.study.comparison import Comparison
from fsframe.study.run import compare

__all__ = ["Comparison", "compare"]
