"""The results in each format. Names that users chose stay plain text in all of them."""

import re
from collections.abc import Callable
from functools import partial

import pandas as pd

from orchestrator.runs.stored_run import Table
from orchestrator.runs.text_table import TextTable
from orchestrator.store.tables import to_parquet

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    # After a line break, LaTeX would read these as the break's own options.
    **{"[": "{[}", "]": "{]}", "*": "{*}"},
}


def _aligned(table: TextTable, rows: list[list[str]]) -> list[list[str]]:
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    return [
        [
            (str.ljust if i < table.names else str.rjust)(text, widths[i])
            for i, text in enumerate(row)
        ]
        for row in rows
    ]


def plain_text(table: TextTable) -> str:
    lines = ["  " + "  ".join(row).rstrip() for row in _aligned(table, [table.header, *table.rows])]
    return "\n".join([table.title, *lines, ""])


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#@]", r"\\\g<0>", text)


def markdown(table: TextTable) -> str:
    rows = [[*map(_markdown_text, row[: table.names]), *row[table.names :]] for row in table.rows]
    header, *body = _aligned(table, [list(map(_markdown_text, table.header)), *rows])
    rule = [
        "-" * len(text) if i < table.names else "-" * (len(text) - 1) + ":"
        for i, text in enumerate(header)
    ]
    lines = [f"| {' | '.join(row)} |" for row in (header, rule, *body)]
    return "\n".join([f"### {_markdown_text(table.title)}", "", *lines, ""])


def latex(table: TextTable) -> str:
    """The tables stand in the text, since LaTeX runs out of room for the floats of a large grid."""
    escape = str.maketrans(_LATEX)
    header, *body = (
        " & ".join(text.translate(escape) for text in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    columns = "l" * table.names + "r" * (len(table.header) - table.names)
    lines = [
        r"\begin{center}",
        table.title.translate(escape) + r"\\*[1ex]",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{center}",
    ]
    return "\n".join([*lines, ""])


def csv_bytes(results: pd.DataFrame) -> bytes:
    """A spreadsheet would run text that begins like a formula, so it gets a leading apostrophe."""
    texts = results.select_dtypes(exclude="number")
    guard = partial(re.sub, r"^[=+\-@\t\r]", r"'\g<0>")
    guarded = results.assign(**{name: texts[name].map(guard) for name in texts})
    return guarded.rename(columns=guard).to_csv(index=False).encode()


def _document(render: Callable[[TextTable], str], preamble: str = "") -> Callable[[Table], bytes]:
    return lambda table: (preamble + "\n".join(map(render, table.texts()))).encode()


FORMATS: dict[str, Callable[[Table], bytes]] = {
    "md": _document(markdown),
    "csv": lambda table: csv_bytes(table.rows),
    "json": lambda table: table.rows.to_json(
        orient="records", indent=1, double_precision=15
    ).encode(),
    "parquet": lambda table: to_parquet(table.rows),
    "latex": _document(latex, "% Needs \\usepackage{booktabs}\n"),
}
SUFFIXES = {f".{name}": name for name in FORMATS} | {".tex": "latex"}
