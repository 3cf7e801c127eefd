import anthropic

from desk.settings import FAST_MODEL, MODEL

client = anthropic.Anthropic()


def summarise(ticket: str) -> str:
    reply = client.messages.create(
        model=MODEL,
        max_tokens=1024,
        thinking={"type": "disabled"},
        messages=[{"role": "user", "content": f"Summarise: {ticket}"}],
    )
    return reply.content[0].text


def title(ticket: str) -> str:
    reply = client.messages.create(
        model=FAST_MODEL,
        max_tokens=50,
        messages=[{"role": "user", "content": f"Write a title for: {ticket}"}],
    )
    return reply.content[0].text
