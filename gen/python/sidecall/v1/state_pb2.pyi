from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class StateScope(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATE_SCOPE_UNSPECIFIED: _ClassVar[StateScope]
    STATE_SCOPE_SESSION: _ClassVar[StateScope]
    STATE_SCOPE_USER: _ClassVar[StateScope]
STATE_SCOPE_UNSPECIFIED: StateScope
STATE_SCOPE_SESSION: StateScope
STATE_SCOPE_USER: StateScope

class SharedState(_message.Message):
    __slots__ = ("name", "scope", "version", "value_json", "replaced_json", "typed_members", "write_ids", "changed_members", "sensitive")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    VALUE_JSON_FIELD_NUMBER: _ClassVar[int]
    REPLACED_JSON_FIELD_NUMBER: _ClassVar[int]
    TYPED_MEMBERS_FIELD_NUMBER: _ClassVar[int]
    WRITE_IDS_FIELD_NUMBER: _ClassVar[int]
    CHANGED_MEMBERS_FIELD_NUMBER: _ClassVar[int]
    SENSITIVE_FIELD_NUMBER: _ClassVar[int]
    name: str
    scope: StateScope
    version: int
    value_json: str
    replaced_json: str
    typed_members: _containers.RepeatedCompositeFieldContainer[MemberChange]
    write_ids: _containers.RepeatedScalarFieldContainer[str]
    changed_members: _containers.RepeatedCompositeFieldContainer[MemberChange]
    sensitive: bool
    def __init__(self, name: _Optional[str] = ..., scope: _Optional[_Union[StateScope, str]] = ..., version: _Optional[int] = ..., value_json: _Optional[str] = ..., replaced_json: _Optional[str] = ..., typed_members: _Optional[_Iterable[_Union[MemberChange, _Mapping]]] = ..., write_ids: _Optional[_Iterable[str]] = ..., changed_members: _Optional[_Iterable[_Union[MemberChange, _Mapping]]] = ..., sensitive: bool = ...) -> None: ...

class MemberChange(_message.Message):
    __slots__ = ("name", "version")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: int
    def __init__(self, name: _Optional[str] = ..., version: _Optional[int] = ...) -> None: ...

class StatePatch(_message.Message):
    __slots__ = ("name", "scope", "version", "edits", "write_id", "typed_members", "replaced_json", "undoes", "changed_members")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    EDITS_FIELD_NUMBER: _ClassVar[int]
    WRITE_ID_FIELD_NUMBER: _ClassVar[int]
    TYPED_MEMBERS_FIELD_NUMBER: _ClassVar[int]
    REPLACED_JSON_FIELD_NUMBER: _ClassVar[int]
    UNDOES_FIELD_NUMBER: _ClassVar[int]
    CHANGED_MEMBERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    scope: StateScope
    version: int
    edits: _containers.RepeatedCompositeFieldContainer[StateEdit]
    write_id: str
    typed_members: _containers.RepeatedScalarFieldContainer[str]
    replaced_json: str
    undoes: bool
    changed_members: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., scope: _Optional[_Union[StateScope, str]] = ..., version: _Optional[int] = ..., edits: _Optional[_Iterable[_Union[StateEdit, _Mapping]]] = ..., write_id: _Optional[str] = ..., typed_members: _Optional[_Iterable[str]] = ..., replaced_json: _Optional[str] = ..., undoes: bool = ..., changed_members: _Optional[_Iterable[str]] = ...) -> None: ...

class StateEdit(_message.Message):
    __slots__ = ("path", "set_json", "append_json", "replace", "remove")
    PATH_FIELD_NUMBER: _ClassVar[int]
    SET_JSON_FIELD_NUMBER: _ClassVar[int]
    APPEND_JSON_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    path: str
    set_json: str
    append_json: str
    replace: TextReplacement
    remove: bool
    def __init__(self, path: _Optional[str] = ..., set_json: _Optional[str] = ..., append_json: _Optional[str] = ..., replace: _Optional[_Union[TextReplacement, _Mapping]] = ..., remove: bool = ...) -> None: ...

class TextReplacement(_message.Message):
    __slots__ = ("find", "text")
    FIND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    find: str
    text: str
    def __init__(self, find: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class StateCall(_message.Message):
    __slots__ = ("name", "scope", "read_version", "undone")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    READ_VERSION_FIELD_NUMBER: _ClassVar[int]
    UNDONE_FIELD_NUMBER: _ClassVar[int]
    name: str
    scope: StateScope
    read_version: int
    undone: bool
    def __init__(self, name: _Optional[str] = ..., scope: _Optional[_Union[StateScope, str]] = ..., read_version: _Optional[int] = ..., undone: bool = ...) -> None: ...

class Memory(_message.Message):
    __slots__ = ("name", "title", "value_json")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    VALUE_JSON_FIELD_NUMBER: _ClassVar[int]
    name: str
    title: str
    value_json: str
    def __init__(self, name: _Optional[str] = ..., title: _Optional[str] = ..., value_json: _Optional[str] = ...) -> None: ...
