"""What `compare` returns."""

import os

from fsframe.study.report import write_report
from fsframe.study.results import Results


class Comparison(Results):
    """Tidy pandas frames, and a report of them. docs/comparing.md describes their columns."""

    def report(self, path: str | os.PathLike[str], title: str = "Comparison of feature selectors") -> None:
        """Write the tables and plots as one self-contained HTML page."""
        write_report(path, title, {"": self})
