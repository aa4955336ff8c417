"""A recording as a grid of cells with a header, whatever its format."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from orchestrator.errors import BadInputError


@dataclass(frozen=True)
class Sheet:
    """The index of `cells` is each row's number as an editor or a spreadsheet shows it."""

    path: Path
    cells: pd.DataFrame
    #: What a row is called in messages.
    unit: str = "row"
    #: Whether the file is bare numbers, positions and then velocities, with no header.
    bare: bool = False
    #: Whether each row is one message, which leaves other publishers' columns empty.
    sparse: bool = False
    #: Whether the columns named as velocities might be efforts.
    velocities_in_doubt: bool = False

    def complain(self, row: int, cause: str) -> BadInputError:
        """`row` counts the sheet's own rows, from 0."""
        return BadInputError(f"{self.path}, {self.unit} {self.cells.index[row]}: {cause}")

    def values(self, column: str) -> np.ndarray:
        """The column as floats, with NaN for each cell that is not a finite number."""
        cells = self.cells[column]
        if pd.api.types.is_numeric_dtype(cells):
            values = cells.to_numpy(float, na_value=np.nan)
        else:
            text = cells.astype(str).str.strip().str.replace("\N{MINUS SIGN}", "-")
            commas = text.str.contains(",", regex=False)
            if commas.any() and text.str.contains(".", regex=False).any():
                raise self.complain(
                    commas.argmax(), f"{column} mixes decimal points with {cells[commas].iloc[0]!r}"
                )
            values = pd.to_numeric(text.str.replace(",", "."), errors="coerce").to_numpy(float)
        return np.where(np.isfinite(values), values, np.nan)

    def numbers(self, column: str) -> np.ndarray:
        """The column as floats, of which none may be missing."""
        values = self.values(column)
        if len(bad := np.flatnonzero(np.isnan(values))):
            raise self.complain(bad[0], self.not_a_number(bad[0], column))
        return values

    def not_a_number(self, row: int, column: str) -> str:
        if pd.api.types.is_numeric_dtype(self.cells[column]):
            return f"{column} is NaN or infinite"
        shown = str(self.cells[column].iloc[row]).strip()
        return f"{column} is {f'{shown!r:.40}' if shown else 'empty'}, not a number"

    def filled(self, column: str) -> np.ndarray:
        """Which of the column's cells hold anything."""
        cells = self.cells[column]
        if pd.api.types.is_numeric_dtype(cells):
            return cells.notna().to_numpy()
        return (cells.str.strip() != "").to_numpy()
