"""A selection as a notebook shows it. It needs none of the extras."""

from html import escape

from fsframe.fitting.selection import Selection
from fsframe.reporting.columns import column_grid
from fsframe.reporting.verdict import details, verdict
from fsframe.reporting.words import counted

_MOST_ROWS, _MOST_DROPPED = 50, 5


def as_html(selection: Selection) -> str:
    """The kept columns and the next few. Colours are left to the notebook's theme."""
    table = column_grid(selection, min(len(selection.selected) + _MOST_DROPPED, _MOST_ROWS))
    sides = ["right" if kind == "n" else "left" for _, kind in table.columns]

    def row(tag: str, cells: list[str]) -> str:
        pairs = zip(sides, cells, strict=True)
        return "".join(
            f'<{tag} style="text-align: {side}; padding: .2em .5em">{escape(cell)}</{tag}>' for side, cell in pairs
        )

    left = len(selection.relevance) - len(table.rows)
    lines = [
        '<div class="tex2jax_ignore mathjax_ignore">',  # or a notebook reads what lies between two $ as a formula
        f"<p><strong>{escape(verdict(selection))}</strong> {escape(' '.join(details(selection)))}</p>",
        *(f"<p><strong>Warning.</strong> {escape(warning)}</p>" for warning in selection.warnings),
        f"<table><thead><tr>{row('th', [name for name, _ in table.columns])}</tr></thead><tbody>",
        *(f"<tr>{row('td', cells)}</tr>" for cells in table.rows),
        "</tbody></table>",
        f"<p><code>explain()</code> has {counted(left, 'more column')}.</p>" if left else "",
        "</div>",
    ]
    return "\n".join(lines)
