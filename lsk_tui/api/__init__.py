"""The Python API: the commands' workflows as blocking calls that return plain records."""

from lsk_tui.analysis.changes import Changes
from lsk_tui.analysis.gaps.causes import Explanation
from lsk_tui.analysis.records import Findings
from lsk_tui.analysis.routing.language_map import Route
from lsk_tui.api.project import Project, open
from lsk_tui.api.run import AnswerMatrix, Report, Run
from lsk_tui.errors import LskError
from lsk_tui.events import Progress
from lsk_tui.records import Question, Wording
from lsk_tui.workflows.ask.turns import Turn
from lsk_tui.workflows.data.managing import DatasetOverview
from lsk_tui.workflows.results.maps import MapRecord
from lsk_tui.workflows.run.managing import RunRecord

__all__ = [
    "AnswerMatrix",
    "Changes",
    "DatasetOverview",
    "Explanation",
    "Findings",
    "LskError",
    "MapRecord",
    "Progress",
    "Project",
    "Question",
    "Report",
    "Route",
    "Run",
    "RunRecord",
    "Turn",
    "Wording",
    "open",
]
