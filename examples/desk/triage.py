from desk.llm import client
from desk.settings import MODEL

ROUTE = {
    "name": "route_ticket",
    "description": "Send the ticket to a team.",
    "input_schema": {
        "type": "object",
        "properties": {"team": {"type": "string", "enum": ["billing", "shipping"]}},
        "required": ["team"],
    },
}


def choose_team(ticket: str) -> str:
    reply = client.messages.create(
        model=MODEL,
        max_tokens=8000,
        system="You sort the tickets of an online shop.",
        tools=[ROUTE],
        tool_choice={"type": "tool", "name": "route_ticket"},
        messages=[{"role": "user", "content": ticket}],
    )
    return reply.content[0].input["team"]
