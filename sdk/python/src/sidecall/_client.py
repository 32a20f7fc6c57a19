"""A server, and the tools that this program offers it."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, overload

from connectrpc.codec import proto_json_codec
from protobuf import Message, Registry
from pyqwest import Client as HttpClient
from sidecall._api import Headers, HeaderSetter
from sidecall._handlers import Handler
from sidecall._session import Session
from sidecall._timeline import TextDelta
from sidecall.v1.session_service_connect import SessionServiceClient
from sidecall.v1.tool_pb import Manifest, ManifestTool

Input = TypeVar("Input", bound=Message[Any])
Output = TypeVar("Output")


class Client:
    def __init__(
        self,
        url: str,
        *,
        agent: str = "",
        headers: Headers | None = None,
        json: bool = False,
        human_tools: Sequence[str] = (),
        widgets: Sequence[str] = (),
        http_client: HttpClient | None = None,
    ) -> None:
        """
        Args:
            url: The server's origin and prefix.
            agent: The agent for new sessions. May be empty if the server has only one.
            headers: A mapping, or an async function that gives one for each request.
            json: Speak JSON in place of binary protobuf.
            human_tools: The human tools that this program answers. The model is offered no others.
            widgets: The widgets that it can show. The model is offered no others.
            http_client: For TLS and proxy settings.
        """
        self.stub = SessionServiceClient(
            url.rstrip("/"),
            codec=proto_json_codec() if json else None,
            interceptors=[HeaderSetter(headers or {})],
            http_client=http_client,
        )
        """The generated client, with the headers but no retries, for the RPCs that a session lacks."""
        self._agent, self._human_tools, self._widgets = agent, human_tools, widgets
        self._handlers: dict[str, Handler] = {}

    @overload
    def tool(self, name: str) -> Callable[[Callable[[Any], Output]], Callable[[Any], Output]]: ...
    @overload
    def tool(
        self, name: str, input_type: type[Input], *, registry: Registry | None = None
    ) -> Callable[[Callable[[Input], Output]], Callable[[Input], Output]]: ...
    def tool(
        self, name: str, input_type: type[Message[Any]] | None = None, *, registry: Registry | None = None
    ) -> Callable[..., Any]:
        """Decorates a frontend tool's handler, which takes an `input_type` message or else a JSON value.

        An `Any` may hold the types that its message's file defines or imports, and those in `registry`.
        """

        def register(function: Callable[[Any], Output]) -> Callable[[Any], Output]:
            self._handlers[name] = Handler(function, input_type, registry or Registry())
            return function

        return register

    def session(self, session_id: str = "", *, on_text: Callable[[TextDelta], object] | None = None) -> Session:
        """A new session, or the one with this id. `on_text` gets the assistant's text as it is written."""
        return Session(self.stub, self._agent, self._handlers, self._manifest, session_id, on_text)

    def _manifest(self) -> Manifest:
        tools = [ManifestTool(name=name) for name in (*self._handlers, *self._human_tools)]
        # Tools are only ever added, so their number rises as a revision must.
        return Manifest(revision=len(tools), tools=tools, widgets=list(self._widgets))
