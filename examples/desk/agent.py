from desk.llm import client
from desk.settings import MODEL

ORDERS = {"A-1042": "shipped on Monday", "A-1043": "waiting for payment"}
TOOLS = [
    {
        "name": "find_order",
        "description": "Look up the state of an order.",
        "input_schema": {
            "type": "object",
            "properties": {"number": {"type": "string"}},
            "required": ["number"],
        },
    }
]


def draft_answer(ticket: str) -> str:
    messages = [{"role": "user", "content": ticket}]
    while True:
        reply = client.messages.create(
            model=MODEL,
            max_tokens=16000,
            tools=TOOLS,
            messages=messages,
        )
        if reply.stop_reason != "tool_use":
            return "".join(block.text for block in reply.content if block.type == "text")
        turn = [block for block in reply.content if block.type in ("text", "tool_use")]
        messages.append({"role": "assistant", "content": turn})
        results = [
            {
                "type": "tool_result",
                "tool_use_id": call.id,
                "content": ORDERS.get(call.input["number"], "no such order"),
            }
            for call in reply.content
            if call.type == "tool_use"
        ]
        messages.append({"role": "user", "content": results})
