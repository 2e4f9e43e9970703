#!/usr/bin/env python3
"""A CAN bridge with a node behind it that answers each frame from the next identifier.

The channel's name chooses a fault.
"""

import json
import sys

channel, queue = None, []
print("a line that is no reply", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    method, params = request["method"], request["params"]
    reply = {"result": {"ok": True}}
    if method != "read":
        print(method, json.dumps(params), file=sys.stderr, flush=True)
    if method == "open":
        channel = params["channel"]
        reply["result"]["protocol_version"] = 1 if channel == "old" else 2
        if params["listen_only"] and channel != "careless":
            reply["result"]["listen_only"] = True
        if not params["clear_rx_queue"]:
            queue.append({"frame_id": "0x7ff", "hex": "AA"})
        if channel == "missing":
            reply = {"error": {"error_type": "can_interface_not_found", "summary": "No channel."}}
    elif method == "send":
        frame = params["frame"]
        if channel == "crashing":
            sys.exit("the driver fell over")
        if channel == "mute":
            continue
        answer = {"id": frame["id"] + 1, "extended": frame["extended"], "data_hex": frame["data_hex"]}
        queue.append({**answer, "dlc": 7} if channel == "garbled" else answer)
    elif method == "read":
        reply["result"]["frames"] = queue[: params["max_frames"]]
        del queue[: params["max_frames"]]
    elif method == "close":
        reply["result"].update(protocol_version=2, safe_state_confirmed=channel != "stuck")
    print(json.dumps({"id": request["id"], **reply}), flush=True)
