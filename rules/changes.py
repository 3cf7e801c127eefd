"""The changes that rules ask for, in the API's terms. The codemods work out the edits."""

from types import SimpleNamespace
from typing import dataclass_transform

from opus_migrate.lint.conversation import Replay
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.libraries.library import Ignored, Respelling
from opus_migrate.lint.tracer.records import Call, Gate, Use
from opus_migrate.lint.tracer.values import Value


@dataclass_transform(kw_only_default=True)
class _Change(SimpleNamespace):
    """Typed like a dataclass, which would take ten times as long to define at every start."""


class SwapModel(_Change):
    site: Site


class ExtendGate(_Change):
    gate: Gate


class ReplaceThinking(_Change):
    value: Value
    effort: str
    keep_adaptive: bool


class DropField(_Change):
    value: Value


class RaiseLimit(_Change):
    value: Value | None
    limit: int
    at_least: int  # What is enough where a constant is shared with other requests.


class AskForTool(_Change):
    choice: Value


class PickByType(_Change):
    taken: Use
    kind: str  # Empty for any block but thinking.
    position: int = 0  # Among the blocks of that kind.


class SkipOtherDeltas(_Change):
    read: Use


class ReplaceIndexTest(_Change):
    test: Use


class UseTextProperty(_Change):
    read: Use


class UseToolset(_Change):
    tool: Value
    uses: tuple[Use, ...]
    results: tuple[Value, ...]
    one_at_a_time: bool


class ExtendThinking(_Change):
    key: str
    value: object
    beta: str | None = None


class ShowProgress(_Change):
    show: Use
    request_change: ExtendThinking


class ReplayThinking(_Change):
    replay: Replay
    instead_of: Value | None = None  # A single thinking block.


class KeepTools(_Change):
    earlier: Call
    otherwise: ExtendThinking


class DropPrefill(_Change):
    turn: Value
    opening: str


class RenewTool(_Change):
    tool: Value
    kind: str
    name: str


class DropBeta(_Change):
    name: str


class MoveFormat(_Change):
    value: Value


class DeleteText(_Change):
    span: Span


Change = (
    AskForTool
    | DeleteText
    | DropBeta
    | DropField
    | DropPrefill
    | ExtendGate
    | ExtendThinking
    | Ignored
    | KeepTools
    | MoveFormat
    | PickByType
    | RaiseLimit
    | RenewTool
    | ReplaceIndexTest
    | ReplaceThinking
    | ReplayThinking
    | Respelling
    | ShowProgress
    | SkipOtherDeltas
    | SwapModel
    | UseTextProperty
    | UseToolset
)
