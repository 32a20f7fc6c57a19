import asyncio
import sys
from typing import Any

from protobuf import Oneof
from sidecall import Client
from sidecall.v1.timeline_pb import Message, Role
from sidecall.v1.tool_pb import ToolCall, ToolCallState

client = Client(sys.argv[1], agent="shop")


@client.tool("cart.add")
async def add_to_cart(line: dict[str, Any]) -> dict[str, Any]:
    print(f"adding {line['quantity']} x {line['sku']}")
    return {"added": line["quantity"]}


async def main() -> None:
    async with client.session() as session:
        for text in ["add boots to cart", "cancel my order"]:
            await session.send(text)
            async for item in session:
                match item.content:
                    case Oneof(value=Message(role=Role.ASSISTANT) as message):
                        print(message.text)
                    case Oneof(value=ToolCall(state=ToolCallState.AWAITING_APPROVAL) as call):
                        print(f"approving {call.name}")
                        await session.approve(call.call_id)


asyncio.run(main())
