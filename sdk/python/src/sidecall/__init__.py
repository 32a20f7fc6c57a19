"""An asyncio client for Sidecall. The protocol's messages are in `sidecall.v1` and `sidecall.admin.v1`."""

from sidecall._api import RateLimitError, error_reason
from sidecall._client import Client
from sidecall._handlers import current_call
from sidecall._session import Session
from sidecall._timeline import TextDelta

__all__ = ["Client", "RateLimitError", "Session", "TextDelta", "current_call", "error_reason"]
