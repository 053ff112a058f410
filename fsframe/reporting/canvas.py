"""The figure that all plots are drawn on. Importing this needs matplotlib."""

import io

from matplotlib.figure import Figure


class ShownFigure(Figure):
    """A notebook draws a plain Figure only once pyplot has been used, and prints its size until then."""

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png")
        return content.getvalue()
