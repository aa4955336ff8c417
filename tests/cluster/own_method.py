"""A user's method, as its manual page gives it."""

import re

from tests.support import ROOT


def save_own_method(folder):
    """Writes `mine.py`, whose method is `mine:Mine`."""
    page = (ROOT / "docs" / "own-method.md").read_text()
    (folder / "mine.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0])
