"""How every plot looks, and how it becomes a file."""

import io
import math
import re
import warnings
from collections.abc import Iterable
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

#: Okabe and Ito's palette, which people with any common colour blindness can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
HEAT_COLOURS = matplotlib.colormaps["cividis"]
#: The rates that lie evenly along those colours. Most results are close to 1.
HEAT_STEPS = (0.0, 0.5, 0.8, 0.9, 0.95, 0.98, 1.0)

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    # A name with dollar signs is not a formula.
    "text.parse_math": False,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "orchestrate",
}


class Plot(NamedTuple):
    name: str
    caption: str
    figure: Figure

    def file(self, kind: str) -> bytes:
        content, undated = io.BytesIO(), {"Date": None} if kind == "svg" else None
        # A name may have letters that the font lacks; they show as boxes.
        with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore"):
            self.figure.savefig(content, format=kind, dpi=200, metadata=undated)
        return content.getvalue()


def heat_place(rates: Any) -> Any:
    """Where rates lie along `HEAT_COLOURS`, from 0 to 1."""
    return np.interp(rates, HEAT_STEPS, np.linspace(0, 1, len(HEAT_STEPS)))


def heat_ink(rate: float) -> str:
    """The colour of text that can be read on that rate's."""
    return "#000" if heat_place(rate) > 0.47 else "#fff"


def slug(*parts: object) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", "-".join(map(str, parts)).lower())[:150].strip("-.")


def panels(count: int, columns: int = 2) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    figure = Figure((min(3.4 * columns + 0.4, 9), 2.3 * rows + 0.5), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def line_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A colour for each name, and another kind of dash each time that the colours run out."""
    styles = [{"color": c, "linestyle": dash} for dash in ("-", "--", ":", "-.") for c in PALETTE]
    return dict(zip(dict.fromkeys(names), cycle(styles)))


def add_legend(figure: Figure) -> None:
    """One legend under all the panels. Matplotlib's own would drop names that begin with `_`."""
    artists: list[Any] = [a for axes in figure.axes for a in (*axes.lines, *axes.containers)]
    named = {
        str(a.get_label()): a
        for a in artists
        if not re.fullmatch(r"_(child|container)\d+|_nolegend_", str(a.get_label()))
    }
    inches = (8 + max(map(len, named))) / 11
    figure.set_figwidth(max(figure.get_figwidth(), min(0.85 * inches, 10)))
    columns = max(1, min(len(named), int(figure.get_figwidth() / inches)))
    figure.legend(named.values(), named, loc="outside lower center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + 0.18 * (math.ceil(len(named) / columns) - 1))
