"""The figure that all plots are drawn on. Importing this needs matplotlib."""

import io
import warnings

import matplotlib
from matplotlib.figure import Figure


class Canvas(Figure):
    def to_svg(self) -> str:
        """With real text, so that the browser's fonts draw names in scripts that matplotlib's lack."""
        content = io.StringIO()
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fsframe"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            self.savefig(content, format="svg", metadata={"Date": None})
        return content.getvalue()

    _repr_svg_ = to_svg  # a notebook draws a plain Figure only once pyplot has been used
