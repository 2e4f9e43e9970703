"""The rival of `sample`: the same 100 samples in a plain loop over LabWired. Prints milliseconds."""
import json
import math
import os
import sys
import time

import labwired

elf, folder = sys.argv[1:]
registers = os.open(f"{folder}/registers", os.O_RDWR | os.O_CREAT | os.O_TRUNC)
os.ftruncate(registers, 128)
config = {"i2c_address": 0x24, "shm_path": f"{folder}/registers"}
sensor = {"id": "range", "type": "shm_i2c", "connection": "i2c1", "config": config}
with open(f"{folder}/system.yaml", "w") as system:
    json.dump({"name": "x", "chip": "stm32f401", "cpu_hz": 16000000, "external_devices": [sensor]}, system)
sim = labwired.Sim(elf, system=f"{folder}/system.yaml")

start = time.perf_counter()
for index in range(100):
    mm = round(200 + 100 * math.cos(2 * math.pi * index / 99))
    os.pwrite(registers, bytes([0x02]) + mm.to_bytes(2, "big"), 0)
    while os.pread(registers, 1, 0)[0] & 0x02:
        sim.run_for(1e-6)  # 16 cycles, which is as finely as hilt counts them.
    assert (sim.read_u32(0x40020014) >> 5 & 1) == (mm < 150)
print((time.perf_counter() - start) * 1000)
