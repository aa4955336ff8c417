"""The studies that there are. Planning needs this, and none of what reads a run."""

from orchestrator.identify.study import IDENTIFY
from orchestrator.transfer.study import TRANSFER

STUDIES = {study.name: study for study in (TRANSFER, IDENTIFY)}
#: The tables and the report that a grid of any study may write.
PUBLISHED = sorted({name for study in STUDIES.values() for name in study.published_files})
