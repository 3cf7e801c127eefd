"""The changes that rules ask for, in the API's terms. The codemods work out the edits."""

from typing import NamedTuple

from opus_migrate.lint.conversation import Replay
from opus_migrate.lint.files.source import Site, Span
from opus_migrate.lint.libraries.library import Ignored, Respelling
from opus_migrate.lint.tracer.records import Call, Gate, Use
from opus_migrate.lint.tracer.values import Value


class SwapModel(NamedTuple):
    site: Site


class ExtendGate(NamedTuple):
    gate: Gate


class ReplaceThinking(NamedTuple):
    value: Value
    effort: str
    keep_adaptive: bool


class DropField(NamedTuple):
    value: Value


class RaiseLimit(NamedTuple):
    value: Value | None
    limit: int
    at_least: int  # What is enough where a constant is shared with other requests.


class AskForTool(NamedTuple):
    choice: Value


class PickByType(NamedTuple):
    taken: Use
    kind: str  # Empty for any block but thinking.
    position: int = 0  # Among the blocks of that kind.


class SkipOtherDeltas(NamedTuple):
    read: Use


class ReplaceIndexTest(NamedTuple):
    test: Use


class UseTextProperty(NamedTuple):
    read: Use


class UseToolset(NamedTuple):
    tool: Value
    uses: tuple[Use, ...]
    results: tuple[Value, ...]
    one_at_a_time: bool


class ExtendThinking(NamedTuple):
    key: str
    value: object
    beta: str | None = None


class ShowProgress(NamedTuple):
    show: Use
    request_change: ExtendThinking


class ReplayThinking(NamedTuple):
    replay: Replay
    instead_of: Value | None = None  # A single thinking block.


class KeepTools(NamedTuple):
    earlier: Call
    otherwise: ExtendThinking


class DropPrefill(NamedTuple):
    turn: Value
    opening: str


class RenewTool(NamedTuple):
    tool: Value
    kind: str
    name: str


class DropBeta(NamedTuple):
    name: str


class MoveFormat(NamedTuple):
    value: Value


class DeleteText(NamedTuple):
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
