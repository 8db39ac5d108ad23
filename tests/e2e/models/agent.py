"""An agent that speaks ACP and follows a script: for each prompt, the files to write and the words to end with.

It logs what it gets, and the files of its folder, beside the script.
"""

import json
import sys
from pathlib import Path

script = Path(sys.argv[1])
turns = json.loads(script.read_text())


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def log(entry):
    with script.with_suffix(".log").open("a") as file:
        print(json.dumps(entry), file=file)


print("A banner that is no JSON", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    log(request)
    if request["method"] == "initialize":
        send(id=request["id"], result={"protocolVersion": 1})
    elif request["method"] == "session/new":
        log({str(path): path.read_text() for path in Path().rglob("*") if path.is_file()})
        send(id=request["id"], result={"sessionId": "s"})
    else:
        turn = turns.pop(0)
        if "error" in turn:
            send(id=request["id"], error=turn["error"])
            continue
        if "dies" in turn:
            sys.exit(turn["dies"])
        for name, text in turn["files"].items():
            Path(name).write_text(text)
        said = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": turn["says"]}}
        send(method="session/update", params={"sessionId": "s", "update": said})
        send(id=request["id"], result={"stopReason": "end_turn"})
