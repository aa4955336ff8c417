"""The results in each format. Names that users chose stay plain text in all of them."""

import re
import textwrap
from collections import Counter
from typing import TYPE_CHECKING

from orchestrator.runs.text_table import TextTable
from orchestrator.store.tables import to_parquet

if TYPE_CHECKING:
    import pandas as pd

    from orchestrator.runs.table import Table

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    # After a line break, LaTeX would read these as the break's own options.
    **{"[": "{[}", "]": "{]}", "*": "{*}"},
}
#: The rows that fit on a LaTeX page, and the floats that LaTeX can hold back at once.
_PAGE_ROWS, _FLOATS = 36, 12
#: The suffixes that fit each format. The first format with a suffix is what that suffix implies.
SUFFIXES = {
    "md": (".md", ".markdown", ".txt"),
    "csv": (".csv", ".txt"),
    "json": (".json", ".txt"),
    "parquet": (".parquet", ".pq"),
    "latex": (".tex", ".latex", ".txt"),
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
    return "\n".join([table.title, *lines, *textwrap.wrap(table.note, 100), ""])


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
    note = ["", _markdown_text(table.note)] if table.note else []
    return "\n".join([f"### {_markdown_text(table.title)}", "", *lines, *note, ""])


def _latex_float(table: TextTable, label: str) -> str:
    escape = str.maketrans(_LATEX)
    header, *body = (
        " & ".join(text.translate(escape) for text in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    columns = "l" * table.names + "r" * (len(table.header) - table.names)
    width = sum(len(text) + 2 for text in _aligned(table, [table.header, *table.rows])[0])
    caption = f"{table.title}. {table.note}".strip()
    lines = [
        r"\begin{table}[!htbp]",
        r"\centering" + (r"\scriptsize\setlength{\tabcolsep}{3pt}" if width > 75 else ""),
        rf"\caption{{{caption.translate(escape)}}}",
        rf"\label{{{label}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


def latex(tables: list[TextTable], scope: str) -> str:
    """A label is made of `scope` and the title, so it stays the same when the grid grows. A table
    too long for a page is continued in another.
    """
    parts, uses = ["% Needs \\usepackage{booktabs}"], Counter[str]()
    pages = [(table, at) for table in tables for at in range(0, len(table.rows), _PAGE_ROWS)]
    for number, (table, at) in enumerate(pages):
        label = "tab:" + re.sub(r"[^a-z0-9.]+", "-", f"{scope} {table.title}".lower()).strip("-")
        uses[label] += 1
        title = f"{table.title} (continued)" if at else table.title
        page = table._replace(title=title, rows=table.rows[at : at + _PAGE_ROWS])
        parts += [r"\clearpage"] if number and not number % _FLOATS else []
        parts.append(_latex_float(page, label + (f":{uses[label]}" if uses[label] > 1 else "")))
    return "\n".join(parts)


def csv_bytes(rows: "pd.DataFrame") -> bytes:
    """A spreadsheet would run text that begins like a formula, so it gets a leading apostrophe."""

    def guard(text: object) -> object:
        return re.sub(r"^[=+\-@\t\r]", r"'\g<0>", text) if isinstance(text, str) else text

    texts = rows.select_dtypes(exclude=["number", "bool"])
    guarded = {name: texts[name].map({t: guard(t) for t in texts[name].unique()}) for name in texts}
    return rows.assign(**guarded).rename(columns=guard).to_csv(index=False).encode()


def exported(table: "Table", format_name: str, scope: str) -> bytes:
    """`format_name` is one of `SUFFIXES`. `scope` begins each LaTeX label."""
    match format_name:
        case "md":
            return "\n".join(map(markdown, table.texts())).encode()
        case "latex":
            return latex(table.texts(), scope).encode()
        case "csv":
            return csv_bytes(table.rows)
        case "json":
            return table.rows.to_json(orient="records", indent=1, double_precision=15).encode()
    return to_parquet(table.rows)
