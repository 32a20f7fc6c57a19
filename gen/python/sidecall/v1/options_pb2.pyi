from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from sidecall.v1 import state_pb2 as _state_pb2
from sidecall.v1 import tool_pb2 as _tool_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
TOOL_FIELD_NUMBER: _ClassVar[int]
tool: _descriptor.FieldDescriptor
WIDGET_FIELD_NUMBER: _ClassVar[int]
widget: _descriptor.FieldDescriptor
ACTION_FIELD_NUMBER: _ClassVar[int]
action: _descriptor.FieldDescriptor
STATE_FIELD_NUMBER: _ClassVar[int]
state: _descriptor.FieldDescriptor

class ToolOptions(_message.Message):
    __slots__ = ("name", "mode", "effect", "title", "approval", "timeout", "expire_after", "required_on_page", "show_result", "background", "deferred", "summary", "editable", "remember", "remember_by")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    APPROVAL_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    EXPIRE_AFTER_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_ON_PAGE_FIELD_NUMBER: _ClassVar[int]
    SHOW_RESULT_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    DEFERRED_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    EDITABLE_FIELD_NUMBER: _ClassVar[int]
    REMEMBER_FIELD_NUMBER: _ClassVar[int]
    REMEMBER_BY_FIELD_NUMBER: _ClassVar[int]
    name: str
    mode: _tool_pb2.ToolMode
    effect: _tool_pb2.ToolEffect
    title: str
    approval: bool
    timeout: _duration_pb2.Duration
    expire_after: _duration_pb2.Duration
    required_on_page: bool
    show_result: bool
    background: bool
    deferred: bool
    summary: str
    editable: _containers.RepeatedScalarFieldContainer[str]
    remember: bool
    remember_by: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., mode: _Optional[_Union[_tool_pb2.ToolMode, str]] = ..., effect: _Optional[_Union[_tool_pb2.ToolEffect, str]] = ..., title: _Optional[str] = ..., approval: bool = ..., timeout: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., expire_after: _Optional[_Union[_duration_pb2.Duration, _Mapping]] = ..., required_on_page: bool = ..., show_result: bool = ..., background: bool = ..., deferred: bool = ..., summary: _Optional[str] = ..., editable: _Optional[_Iterable[str]] = ..., remember: bool = ..., remember_by: _Optional[_Iterable[str]] = ...) -> None: ...

class WidgetOptions(_message.Message):
    __slots__ = ("name", "backend_only")
    NAME_FIELD_NUMBER: _ClassVar[int]
    BACKEND_ONLY_FIELD_NUMBER: _ClassVar[int]
    name: str
    backend_only: bool
    def __init__(self, name: _Optional[str] = ..., backend_only: bool = ...) -> None: ...

class ActionOptions(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class StateOptions(_message.Message):
    __slots__ = ("name", "scope", "model_writes", "initial_json", "title")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    MODEL_WRITES_FIELD_NUMBER: _ClassVar[int]
    INITIAL_JSON_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    scope: _state_pb2.StateScope
    model_writes: bool
    initial_json: str
    title: str
    def __init__(self, name: _Optional[str] = ..., scope: _Optional[_Union[_state_pb2.StateScope, str]] = ..., model_writes: bool = ..., initial_json: _Optional[str] = ..., title: _Optional[str] = ...) -> None: ...
