"""python-can at the far end of a serial line: it answers each frame from the next identifier."""

import sys

import can

with can.Bus(interface="slcan", channel=sys.argv[1], sleep_after_open=0) as bus:
    print("ready", flush=True)
    for message in bus:
        flags = {
            "extended": message.is_extended_id,
            "remote": message.is_remote_frame,
            "fd": message.is_fd,
            "brs": message.bitrate_switch,
        }
        names = [name for name, is_set in flags.items() if is_set]
        print(hex(message.arbitration_id), message.dlc, *names, message.data.hex(), flush=True)
        message.arbitration_id += 1
        bus.send(message)
