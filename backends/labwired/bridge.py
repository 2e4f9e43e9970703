"""Drives LabWired for hilt: a JSON request on each line of stdin, its reply on a line of stdout."""
import json
import os
import sys
import time
from collections import deque
from pathlib import Path

replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # Whatever the engine prints must not pass for a reply.

SLICE = 2000  # Cycles between two looks for output.
FINEST_SLICE = 16  # Cycles between the first looks at STATUS.
TURN_S = 0.05  # Wall time after which a long request reports back.
REGISTERS = 256


class Board:
    """One simulated chip. Its public methods are the requests."""

    def __init__(self) -> None:
        self.sim = None
        self.files = {}
        self.can_buses = set()
        self.events = {}
        self.ran = 0  # Cycles over all boots.
        self.stood = 0  # Cycles' worth of time in which the core stood still.
        self.running = False

    def hello(self, chip: str) -> dict:
        folder = Path(labwired.__file__).parent / "configs" / "chips"
        chips = {path.stem: path for path in folder.glob("*.yaml")}
        installed = folder.parents[2].glob("labwired-*.dist-info")  # importlib.metadata is slow.
        return {
            "version": next((path.stem.split("-")[1] for path in installed), "unknown"),
            "chips": sorted(chips),
            "descriptor": chips[chip].read_text("utf-8") if chip in chips else None,
        }

    def boot(self, elf: str, system: dict, running: bool) -> None:
        self.running = False
        self.sim = None
        for device in system["external_devices"]:
            path = device["config"]["shm_path"]
            if path in self.files:
                os.close(self.files.pop(path))
            Path(path).write_bytes(bytes(REGISTERS))
            self.files[path] = os.open(path, os.O_RDWR)
        self.sim = load(elf, system)
        self.elf, self.system, self.hz = elf, system, system["cpu_hz"]
        self.trace = deque(maxlen=4096)
        self.seq = 0
        self.running = running

    def advance(self, cycles: int) -> None:
        """Runs for that long, but reports back as soon as the firmware has said something."""
        turn_ends = time.monotonic() + TURN_S
        while cycles > 0 and not self.events and time.monotonic() < turn_ends:
            step = min(cycles, SLICE) if self.running else cycles
            self._run(step)
            self._hear()
            cycles -= step

    def write(self, data: str) -> None:
        if self.sim:
            self.sim.send_bytes(bytes.fromhex(data))

    def read(self, spans: list) -> list:
        return [self.sim.read_memory(span["address"], span["size"]).hex() for span in spans]

    def listen(self, bus: str, on: bool) -> None:
        if self.sim:
            self._pull_trace()
        self.can_buses = self.can_buses | {bus} if on else self.can_buses - {bus}

    def inject(self, bus: str, id: int, data: str, flags: dict) -> str:
        """Returns why the controller did not take the frame, if it did not."""
        try:
            self.sim.inject_can(bus, id, bytes.fromhex(data), **flags)
        except (RuntimeError, ValueError) as refusal:
            return str(refusal)

    def feed(self, sensor: dict, samples: list, budget: int, exact: int, settle: int, spans: list):
        """Returns [cycles, memory] for the first few samples, and whether the next one timed out."""
        file, status, ready = self.files[sensor["path"]], sensor["status"], sensor["ready"]
        turn_ends = time.monotonic() + TURN_S
        taken = []
        for sample in samples:
            spent = None
            if sample is not None:
                os.pwrite(file, bytes.fromhex(sample), sensor["value"])
                os.pwrite(file, bytes([os.pread(file, 1, status)[0] | ready]), status)
                offered, spent = self.ran, 0
                while os.pread(file, 1, status)[0] & ready:
                    if spent >= budget or not self.running:
                        self.stood += max(0, budget - spent)
                        return {"taken": taken, "unanswered_for": spent}
                    # Looks grow rarer with the wait, which keeps the error within 1/32 of it.
                    limit = exact if spent < exact < budget else budget
                    self._run(min(max(FINEST_SLICE, spent >> 5), SLICE * 8, limit - spent))
                    spent = self.ran - offered
            if settle:
                self._run(settle)
            taken.append([spent, self.read(spans)])
            if time.monotonic() > turn_ends:
                break
        return {"taken": taken}

    def traffic(self, cycles: int) -> list:
        """The I2C events of the last cycles, as far as the engine's ring still holds them."""
        self._pull_trace()
        return i2c_events(f for f in self.trace if f["cycle"] >= self.sim.cycles - cycles)

    def scout(self, devices: list, cycles: int) -> list:
        """Boots the firmware again on a spare chip with other devices, and returns its I2C events."""
        sim = load(self.elf, {**self.system, "external_devices": devices})
        addressed = {}
        try:
            while sim.cycles < cycles and sim.run_for(SLICE * 8 / self.hz).kind == "reached":
                for event in i2c_events(sim.frames()):
                    if event["kind"] != "data":
                        addressed[event["bus"], event["byte"]] = event
        except RuntimeError:
            pass  # It crashed on answers that it did not expect; what it asked before still counts.
        return list(addressed.values())

    def _run(self, cycles: int) -> None:
        if not self.running:
            self.stood += cycles
            return
        # Sim.run_for spends as long on parsing its duration as a short slice takes to run.
        engine = self.sim._session
        before = engine.cycles
        try:
            # It takes nanoseconds, and rounds them up to whole cycles.
            if engine.run_for(cycles * 1_000_000_000 // self.hz).kind != "reached":
                self.events["stopped"] = True
                self.running = False
        except RuntimeError as error:
            self.events["crashed"] = str(error)
            self.running = False
        self.ran += engine.cycles - before
        if self.can_buses:
            self._pull_trace()

    def _hear(self) -> None:
        if self.sim and (said := self.sim.read_uart_bytes()):
            self.events["uart"] = self.events.get("uart", "") + said.hex()

    def _pull_trace(self) -> None:
        frames = self.sim.frames()
        if not frames:
            return
        if self.can_buses and frames[0]["seq"] > self.seq + 1:
            self.events["trace_overflowed"] = True
        self.seq = frames[-1]["seq"]
        self.trace.extend(frames)
        for frame in frames:
            if frame["bus"] in self.can_buses and frame["payload"]["direction"] == "tx":
                self.events.setdefault("can", []).append({"bus": frame["bus"], **frame["payload"]})

    def _report(self) -> dict:
        self._hear()
        events, self.events = self.events, {}
        return {"ran": self.ran, "stood": self.stood, **events}


def load(elf: str, system: dict):
    Path("system.yaml").write_text(json.dumps(system))
    return labwired.Sim(elf, system="system.yaml")


def i2c_events(frames) -> list:
    return [{"bus": f["bus"], **f["payload"]} for f in frames if f["payload"]["protocol"] == "i2c"]


def reply(message: dict) -> None:
    replies.write(json.dumps(message) + "\n")
    replies.flush()


try:
    import labwired
except ImportError as error:
    reply({"ran": 0, "stood": 0, "missing": str(error)})
    sys.exit(1)

board = Board()
for line in sys.stdin:
    operation, arguments = json.loads(line)
    try:
        outcome = {"value": getattr(board, operation)(**arguments)}
    except Exception as error:
        outcome = {"error": str(error)}
    reply({**outcome, **board._report()})
os._exit(0)  # There is nothing to save, and tearing the chip down takes time.
