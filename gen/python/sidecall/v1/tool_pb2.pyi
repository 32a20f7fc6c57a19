from google.protobuf import timestamp_pb2 as _timestamp_pb2
from sidecall.v1 import approval_pb2 as _approval_pb2
from sidecall.v1 import state_pb2 as _state_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ToolMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOOL_MODE_UNSPECIFIED: _ClassVar[ToolMode]
    TOOL_MODE_FRONTEND: _ClassVar[ToolMode]
    TOOL_MODE_HUMAN: _ClassVar[ToolMode]
    TOOL_MODE_BACKEND: _ClassVar[ToolMode]

class ToolEffect(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOOL_EFFECT_UNSPECIFIED: _ClassVar[ToolEffect]
    TOOL_EFFECT_READ_ONLY: _ClassVar[ToolEffect]
    TOOL_EFFECT_MUTATING: _ClassVar[ToolEffect]
    TOOL_EFFECT_SENSITIVE: _ClassVar[ToolEffect]

class ToolCallState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOOL_CALL_STATE_UNSPECIFIED: _ClassVar[ToolCallState]
    TOOL_CALL_STATE_PREPARING: _ClassVar[ToolCallState]
    TOOL_CALL_STATE_AWAITING_APPROVAL: _ClassVar[ToolCallState]
    TOOL_CALL_STATE_REQUESTED: _ClassVar[ToolCallState]
    TOOL_CALL_STATE_EXECUTING: _ClassVar[ToolCallState]
    TOOL_CALL_STATE_SUCCEEDED: _ClassVar[ToolCallState]
    TOOL_CALL_STATE_FAILED: _ClassVar[ToolCallState]
    TOOL_CALL_STATE_DENIED: _ClassVar[ToolCallState]
    TOOL_CALL_STATE_CANCELLED: _ClassVar[ToolCallState]
    TOOL_CALL_STATE_TIMED_OUT: _ClassVar[ToolCallState]
    TOOL_CALL_STATE_OUTCOME_UNKNOWN: _ClassVar[ToolCallState]

class CancelCause(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CANCEL_CAUSE_UNSPECIFIED: _ClassVar[CancelCause]
    CANCEL_CAUSE_NEW_MESSAGE: _ClassVar[CancelCause]
    CANCEL_CAUSE_PAGE_MOVED: _ClassVar[CancelCause]
TOOL_MODE_UNSPECIFIED: ToolMode
TOOL_MODE_FRONTEND: ToolMode
TOOL_MODE_HUMAN: ToolMode
TOOL_MODE_BACKEND: ToolMode
TOOL_EFFECT_UNSPECIFIED: ToolEffect
TOOL_EFFECT_READ_ONLY: ToolEffect
TOOL_EFFECT_MUTATING: ToolEffect
TOOL_EFFECT_SENSITIVE: ToolEffect
TOOL_CALL_STATE_UNSPECIFIED: ToolCallState
TOOL_CALL_STATE_PREPARING: ToolCallState
TOOL_CALL_STATE_AWAITING_APPROVAL: ToolCallState
TOOL_CALL_STATE_REQUESTED: ToolCallState
TOOL_CALL_STATE_EXECUTING: ToolCallState
TOOL_CALL_STATE_SUCCEEDED: ToolCallState
TOOL_CALL_STATE_FAILED: ToolCallState
TOOL_CALL_STATE_DENIED: ToolCallState
TOOL_CALL_STATE_CANCELLED: ToolCallState
TOOL_CALL_STATE_TIMED_OUT: ToolCallState
TOOL_CALL_STATE_OUTCOME_UNKNOWN: ToolCallState
CANCEL_CAUSE_UNSPECIFIED: CancelCause
CANCEL_CAUSE_NEW_MESSAGE: CancelCause
CANCEL_CAUSE_PAGE_MOVED: CancelCause

class ToolCall(_message.Message):
    __slots__ = ("call_id", "name", "title", "summary", "mode", "effect", "state", "input_json", "terms", "approval", "result", "reason", "reason_is_for_user", "error_id", "expire_time", "form", "claim_id", "scope", "location", "cancel_cause", "run_by_provider", "state_call", "background", "deferred", "progress", "due_time", "awaits_answer")
    CALL_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    INPUT_JSON_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    APPROVAL_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    REASON_IS_FOR_USER_FIELD_NUMBER: _ClassVar[int]
    ERROR_ID_FIELD_NUMBER: _ClassVar[int]
    EXPIRE_TIME_FIELD_NUMBER: _ClassVar[int]
    FORM_FIELD_NUMBER: _ClassVar[int]
    CLAIM_ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    CANCEL_CAUSE_FIELD_NUMBER: _ClassVar[int]
    RUN_BY_PROVIDER_FIELD_NUMBER: _ClassVar[int]
    STATE_CALL_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    DEFERRED_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    DUE_TIME_FIELD_NUMBER: _ClassVar[int]
    AWAITS_ANSWER_FIELD_NUMBER: _ClassVar[int]
    call_id: str
    name: str
    title: str
    summary: str
    mode: ToolMode
    effect: ToolEffect
    state: ToolCallState
    input_json: str
    terms: _approval_pb2.ApprovalTerms
    approval: Approval
    result: ToolResult
    reason: str
    reason_is_for_user: bool
    error_id: str
    expire_time: _timestamp_pb2.Timestamp
    form: Form
    claim_id: str
    scope: str
    location: str
    cancel_cause: CancelCause
    run_by_provider: bool
    state_call: _state_pb2.StateCall
    background: bool
    deferred: bool
    progress: Progress
    due_time: _timestamp_pb2.Timestamp
    awaits_answer: bool
    def __init__(self, call_id: _Optional[str] = ..., name: _Optional[str] = ..., title: _Optional[str] = ..., summary: _Optional[str] = ..., mode: _Optional[_Union[ToolMode, str]] = ..., effect: _Optional[_Union[ToolEffect, str]] = ..., state: _Optional[_Union[ToolCallState, str]] = ..., input_json: _Optional[str] = ..., terms: _Optional[_Union[_approval_pb2.ApprovalTerms, _Mapping]] = ..., approval: _Optional[_Union[Approval, _Mapping]] = ..., result: _Optional[_Union[ToolResult, _Mapping]] = ..., reason: _Optional[str] = ..., reason_is_for_user: bool = ..., error_id: _Optional[str] = ..., expire_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., form: _Optional[_Union[Form, _Mapping]] = ..., claim_id: _Optional[str] = ..., scope: _Optional[str] = ..., location: _Optional[str] = ..., cancel_cause: _Optional[_Union[CancelCause, str]] = ..., run_by_provider: bool = ..., state_call: _Optional[_Union[_state_pb2.StateCall, _Mapping]] = ..., background: bool = ..., deferred: bool = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., due_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., awaits_answer: bool = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("share", "text")
    SHARE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    share: float
    text: str
    def __init__(self, share: _Optional[float] = ..., text: _Optional[str] = ...) -> None: ...

class Form(_message.Message):
    __slots__ = ("message", "schema_json", "url", "invalid_field")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_JSON_FIELD_NUMBER: _ClassVar[int]
    URL_FIELD_NUMBER: _ClassVar[int]
    INVALID_FIELD_FIELD_NUMBER: _ClassVar[int]
    message: str
    schema_json: str
    url: str
    invalid_field: str
    def __init__(self, message: _Optional[str] = ..., schema_json: _Optional[str] = ..., url: _Optional[str] = ..., invalid_field: _Optional[str] = ...) -> None: ...

class Approval(_message.Message):
    __slots__ = ("approved", "user_id", "decide_time", "decider", "proposed_input_json", "reason", "grant_id")
    APPROVED_FIELD_NUMBER: _ClassVar[int]
    USER_ID_FIELD_NUMBER: _ClassVar[int]
    DECIDE_TIME_FIELD_NUMBER: _ClassVar[int]
    DECIDER_FIELD_NUMBER: _ClassVar[int]
    PROPOSED_INPUT_JSON_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    GRANT_ID_FIELD_NUMBER: _ClassVar[int]
    approved: bool
    user_id: str
    decide_time: _timestamp_pb2.Timestamp
    decider: _approval_pb2.Decider
    proposed_input_json: str
    reason: str
    grant_id: str
    def __init__(self, approved: bool = ..., user_id: _Optional[str] = ..., decide_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ..., decider: _Optional[_Union[_approval_pb2.Decider, str]] = ..., proposed_input_json: _Optional[str] = ..., reason: _Optional[str] = ..., grant_id: _Optional[str] = ...) -> None: ...

class ToolResult(_message.Message):
    __slots__ = ("text", "json")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    text: str
    json: str
    def __init__(self, text: _Optional[str] = ..., json: _Optional[str] = ...) -> None: ...

class Manifest(_message.Message):
    __slots__ = ("revision", "tools", "widgets", "context", "location", "takes_grants", "time_zone")
    REVISION_FIELD_NUMBER: _ClassVar[int]
    TOOLS_FIELD_NUMBER: _ClassVar[int]
    WIDGETS_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    LOCATION_FIELD_NUMBER: _ClassVar[int]
    TAKES_GRANTS_FIELD_NUMBER: _ClassVar[int]
    TIME_ZONE_FIELD_NUMBER: _ClassVar[int]
    revision: int
    tools: _containers.RepeatedCompositeFieldContainer[ManifestTool]
    widgets: _containers.RepeatedScalarFieldContainer[str]
    context: _containers.RepeatedCompositeFieldContainer[PageContext]
    location: str
    takes_grants: bool
    time_zone: str
    def __init__(self, revision: _Optional[int] = ..., tools: _Optional[_Iterable[_Union[ManifestTool, _Mapping]]] = ..., widgets: _Optional[_Iterable[str]] = ..., context: _Optional[_Iterable[_Union[PageContext, _Mapping]]] = ..., location: _Optional[str] = ..., takes_grants: bool = ..., time_zone: _Optional[str] = ...) -> None: ...

class PageContext(_message.Message):
    __slots__ = ("name", "value_json")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_JSON_FIELD_NUMBER: _ClassVar[int]
    name: str
    value_json: str
    def __init__(self, name: _Optional[str] = ..., value_json: _Optional[str] = ...) -> None: ...

class ManifestTool(_message.Message):
    __slots__ = ("name", "unavailable_reason", "declaration", "scope")
    NAME_FIELD_NUMBER: _ClassVar[int]
    UNAVAILABLE_REASON_FIELD_NUMBER: _ClassVar[int]
    DECLARATION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    unavailable_reason: str
    declaration: ToolDeclaration
    scope: str
    def __init__(self, name: _Optional[str] = ..., unavailable_reason: _Optional[str] = ..., declaration: _Optional[_Union[ToolDeclaration, _Mapping]] = ..., scope: _Optional[str] = ...) -> None: ...

class ToolDeclaration(_message.Message):
    __slots__ = ("description", "title", "mode", "effect", "input_schema_json", "approval")
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    INPUT_SCHEMA_JSON_FIELD_NUMBER: _ClassVar[int]
    APPROVAL_FIELD_NUMBER: _ClassVar[int]
    description: str
    title: str
    mode: ToolMode
    effect: ToolEffect
    input_schema_json: str
    approval: bool
    def __init__(self, description: _Optional[str] = ..., title: _Optional[str] = ..., mode: _Optional[_Union[ToolMode, str]] = ..., effect: _Optional[_Union[ToolEffect, str]] = ..., input_schema_json: _Optional[str] = ..., approval: bool = ...) -> None: ...
