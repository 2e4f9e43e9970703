"""Prints a seeded random DBC file and what cantools makes of random frames, as JSON."""

import json
import random
import sys

import cantools

rng = random.Random(int(sys.argv[1]))
SCALES = ["1", "1", "2", "-3", "0.1", "0.25", "1E-005", "0.00390625", "-0.5"]
OFFSETS = ["0", "0", "-40", "1000", "0.5", "-273.15"]


def place(free, length, bits):
    """Takes free bits for a signal of either byte order, if it can find some."""
    for _ in range(20):
        little, start = rng.random() < 0.5, rng.randrange(length * 8)
        taken, bit = [], start
        for _ in range(bits):
            taken.append(bit)
            bit = bit + 1 if little else bit + 15 if bit % 8 == 0 else bit - 1
        if free.issuperset(taken):
            free.difference_update(taken)
            return f"{start}|{bits}@{int(little)}"


def message(index):
    number = index + rng.choice([0x100, 0x9ABC0000])
    length = rng.choice([2, 3, 8, 8, 8, 12, 64])
    lines, extras = [f"BO_ {number} Message{index}: {length} Ecu"], []

    def add(name, mark, free, bits, plain=False):
        layout = place(free, length, bits)
        if not layout:
            return False
        form = "+ (1,0)"
        if not plain:
            form = f"{rng.choice('+-')} ({rng.choice(SCALES)},{rng.choice(OFFSETS)})"
            if bits in (32, 64) and rng.random() < 0.5:
                extras.append(f"SIG_VALTYPE_ {number} {name} : {bits // 32};")
            elif bits < 4:
                extras.append(f'VAL_ {number} {name} 0 "Off; really" 1 "On" ;')
        lines.append(f' SG_ {name} {mark} : {layout}{form} [0|0] "" Ecu')
        return True

    def add_some(prefix, mark, free):
        names = [f"{prefix}{n}" for n in range(3)]
        sizes = [1, 2, 3, 7, 8, 12, 13, 16, 31, 32, 33, 64]
        return [name for name in names if add(name, mark, free, rng.choice(sizes))]

    free = set(range(length * 8))
    style = rng.choice(["plain", "multiplexed", "nested"])
    if style != "plain":
        add("Page", "M", free, 2, plain=True)
    add_some("Always", "", free)
    if style == "multiplexed":
        for page in range(4):
            add_some(f"Page{page}_", f"m{page}", set(free))
    if style == "nested":
        for name in add_some("Outer", "m0", set(free)):
            extras.append(f"SG_MUL_VAL_ {number} {name} Page 0-0, 3-3;")
        if add("Sub", "m1M", free, 1, plain=True):
            extras.append(f"SG_MUL_VAL_ {number} Sub Page 1-2;")
            for sub in range(2):
                for name in add_some(f"Sub{sub}_", f"m{sub}", set(free)):
                    extras.append(f"SG_MUL_VAL_ {number} {name} Sub {sub}-{sub};")
    return "\n".join(lines), extras


messages = [message(index) for index in range(120)]
text = 'VERSION ""\n\nNS_ :\n\tCM_\n\tVAL_\n\tSG_MUL_VAL_\n\nBS_:\n\nBU_: Ecu\n\n'
text += "\n\n".join(body for body, _ in messages)
text += "\n\n" + "\n".join(line for _, extras in messages for line in extras) + "\n"

cases = []
for entry in cantools.database.load_string(text, "dbc").messages:
    for _ in range(25):
        data = rng.randbytes(entry.length)
        try:
            values = entry.decode(data)
        except cantools.database.DecodeError:
            continue  # A multiplexer's value that selects no signal.
        raws = entry.decode(data, decode_choices=False, scaling=False)
        cases.append({
            "message": entry.name,
            "id": entry.frame_id,
            "extended": entry.is_extended_frame,
            "data": data.hex(),
            "values": {name: str(value) for name, value in values.items()},
            "raws": {name: str(raw) for name, raw in raws.items()},
            "encoded": entry.encode(raws, scaling=False, strict=False).hex(),
        })
json.dump({"dbc": text, "cases": cases}, sys.stdout)
