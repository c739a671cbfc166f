"""Does a hook's work. It writes one line for `supervisor`, and then goes on in the background."""

import json
import sys
from contextlib import suppress

from review_squad.agents.events import HookKind, HookPayload, output
from review_squad.agents.transcripts import read_transcript
from review_squad.domain.conversation import Response
from review_squad.domain.errors import SquadError
from review_squad.service.turns import tracking as turns
from review_squad.service.turns.gate import TurnGate
from review_squad.service.workspace import Workspace


async def work(kind: HookKind, deadline: float) -> None:
    agent, gate, response = "claude", None, Response()
    try:
        payload = HookPayload.parse(sys.stdin.buffer.read())
        agent = payload.agent
        if event := payload.event(kind):
            kind, workspace = event.kind, Workspace.at(payload.folder)
            if kind == "start":
                response = turns.begin(workspace, event, takes_context=agent != "cursor")
            elif kind == "reply":
                turns.note_reply(workspace, event)
            else:
                gate = TurnGate(workspace, event, read_transcript(payload.transcript_path), deadline)
                response = await gate.respond()
    except Exception as error:
        reason = str(error) if isinstance(error, SquadError) else repr(error)
        response = Response(notices=(f"The hook checked nothing. {reason}",))
    with suppress(OSError):  # the supervisor has given up
        print(json.dumps({"output": output(agent, kind, response), "notices": response.notices}), flush=True)
    if gate:
        await gate.finish()
