from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Decider(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DECIDER_UNSPECIFIED: _ClassVar[Decider]
    DECIDER_USER: _ClassVar[Decider]
    DECIDER_BACKEND: _ClassVar[Decider]
    DECIDER_GRANT: _ClassVar[Decider]

class GrantScope(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GRANT_SCOPE_UNSPECIFIED: _ClassVar[GrantScope]
    GRANT_SCOPE_SESSION: _ClassVar[GrantScope]
    GRANT_SCOPE_USER: _ClassVar[GrantScope]
    GRANT_SCOPE_TURN: _ClassVar[GrantScope]
DECIDER_UNSPECIFIED: Decider
DECIDER_USER: Decider
DECIDER_BACKEND: Decider
DECIDER_GRANT: Decider
GRANT_SCOPE_UNSPECIFIED: GrantScope
GRANT_SCOPE_SESSION: GrantScope
GRANT_SCOPE_USER: GrantScope
GRANT_SCOPE_TURN: GrantScope

class ApprovalTerms(_message.Message):
    __slots__ = ("input_schema_json", "editable", "rememberable", "covers", "turn_grant")
    INPUT_SCHEMA_JSON_FIELD_NUMBER: _ClassVar[int]
    EDITABLE_FIELD_NUMBER: _ClassVar[int]
    REMEMBERABLE_FIELD_NUMBER: _ClassVar[int]
    COVERS_FIELD_NUMBER: _ClassVar[int]
    TURN_GRANT_FIELD_NUMBER: _ClassVar[int]
    input_schema_json: str
    editable: _containers.RepeatedScalarFieldContainer[str]
    rememberable: bool
    covers: str
    turn_grant: str
    def __init__(self, input_schema_json: _Optional[str] = ..., editable: _Optional[_Iterable[str]] = ..., rememberable: bool = ..., covers: _Optional[str] = ..., turn_grant: _Optional[str] = ...) -> None: ...

class Grant(_message.Message):
    __slots__ = ("id", "agent", "tool", "title", "covers", "scope", "create_time")
    ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    TOOL_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    COVERS_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    CREATE_TIME_FIELD_NUMBER: _ClassVar[int]
    id: str
    agent: str
    tool: str
    title: str
    covers: str
    scope: GrantScope
    create_time: _timestamp_pb2.Timestamp
    def __init__(self, id: _Optional[str] = ..., agent: _Optional[str] = ..., tool: _Optional[str] = ..., title: _Optional[str] = ..., covers: _Optional[str] = ..., scope: _Optional[_Union[GrantScope, str]] = ..., create_time: _Optional[_Union[_timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ListGrantsRequest(_message.Message):
    __slots__ = ("agent", "session_id", "user_tag")
    AGENT_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    USER_TAG_FIELD_NUMBER: _ClassVar[int]
    agent: str
    session_id: str
    user_tag: str
    def __init__(self, agent: _Optional[str] = ..., session_id: _Optional[str] = ..., user_tag: _Optional[str] = ...) -> None: ...

class ListGrantsResponse(_message.Message):
    __slots__ = ("grants",)
    GRANTS_FIELD_NUMBER: _ClassVar[int]
    grants: _containers.RepeatedCompositeFieldContainer[Grant]
    def __init__(self, grants: _Optional[_Iterable[_Union[Grant, _Mapping]]] = ...) -> None: ...

class RevokeGrantRequest(_message.Message):
    __slots__ = ("grant_id", "session_id", "user_tag")
    GRANT_ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_ID_FIELD_NUMBER: _ClassVar[int]
    USER_TAG_FIELD_NUMBER: _ClassVar[int]
    grant_id: str
    session_id: str
    user_tag: str
    def __init__(self, grant_id: _Optional[str] = ..., session_id: _Optional[str] = ..., user_tag: _Optional[str] = ...) -> None: ...

class RevokeGrantResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
