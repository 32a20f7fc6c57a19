"""An asyncio client for Sidecall. The protocol's messages are in `sidecall.v1` and `sidecall.admin.v1`."""

from pkgutil import extend_path

from sidecall._api import RateLimitError, error_reason
from sidecall._client import Client
from sidecall._handlers import current_call
from sidecall._session import Session
from sidecall._timeline import TextDelta

__all__ = ["Client", "RateLimitError", "Session", "TextDelta", "current_call", "error_reason"]

# protoc writes code for Sidecall's protos into a folder with this package's name, which this package would hide.
__path__ = extend_path(__path__, __name__)
