import sys

from desk.agent import draft_answer
from desk.llm import summarise, title
from desk.triage import choose_team

if __name__ == "__main__":
    ticket = sys.stdin.read()
    print(f"[{choose_team(ticket)}] {title(ticket)}")
    print(summarise(ticket))
    print(draft_answer(ticket))
