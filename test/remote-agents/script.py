"""What both stand-in models say. Like a provider, it refuses a history whose calls and results do not pair up."""

import json

CALLS = {
    "search": ("search", {"query": "tea"}),
    "refund": ("refund", {"order": "A1"}),
    "add": ("cart_add", {"sku": "tea"}),
}


def reply(history: list[tuple[str, str]], tools: list[str]) -> str | tuple[str, str]:
    """Takes (kind, text) for each user message, text, call and result. Gives text, or a tool's name and input."""
    kinds = [kind for kind, _ in history]
    if kinds.count("call") != kinds.count("result"):
        raise ValueError(f"calls and results do not pair up: {history}")
    kind, text = history[-1]
    if kind == "result":
        return f"Result: {text}"
    if text == "fail":
        raise ValueError("the key sk-secret is wrong")
    if text not in CALLS:
        return " ".join(kinds)
    name, arguments = CALLS[text]
    if name not in tools:
        raise ValueError(f"{name} was not offered")
    return name, json.dumps(arguments)
