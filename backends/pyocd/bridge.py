"""A pyOCD user script. Its command `hilt` answers one JSON request a line until input ends."""
import contextlib
import json
import sys

from pyocd.core.exceptions import TransferError
from pyocd.core.target import Target
from pyocd.coresight.cortex_m import CortexM
from pyocd.gdbserver import GDBServer
from pyocd.utility.sockets import ClientSocket

servers = []
# What must be undone should hilt die.
leftovers = contextlib.ExitStack()
receive = ClientSocket.read


def receive_or_fail(*arguments):
    """pyOCD would read a remote probe's closed socket for ever."""
    data = receive(*arguments)
    if not data:
        raise ConnectionResetError("The connection was closed by the probe's server")
    return data


ClientSocket.read = receive_or_fail


def will_start_debug_core(core):
    """A pack's DebugCoreStart sets the chip up for debugging, but would let a halted core go."""
    write32 = core.ap.write32

    def keep_halt(address, value):
        is_halted = address == CortexM.DHCSR and core.ap.read32(address) & CortexM.S_HALT
        write32(address, value | CortexM.C_HALT if is_halted else value)

    core.ap.write32 = keep_halt


def did_start_debug_core(core):
    del core.ap.write32


def core():
    return session.target.selected_core


def on_other_cores(action):
    """A core that is switched off does not answer, and needs nothing."""
    for other in session.target.cores.values():
        if other is not core() and isinstance(other, CortexM):
            with contextlib.suppress(TransferError):
                action(other)
                other.flush()


def sectors_of(region):
    """Where a page is larger than a sector, pyOCD erases all of the page."""
    parts = region.submap.regions if getattr(region, "has_subregions", False) else [region]
    return [
        {
            "start": part.start,
            "end": part.end + 1,
            "sectorSize": max(part.sector_size or part.length, part.page_size or 0),
            "erased": region.erased_byte_value,
        }
        for part in parts
    ]


def describe():
    regions = session.target.memory_map.regions
    ram = session.target.memory_map.get_default_region_of_type(MemoryType.RAM)
    return {
        "version": pyocd.__version__,
        "probe_id": session.probe.unique_id,
        "flash": [part for region in regions if region.is_flash for part in sectors_of(region)],
        "ram": ram.start if ram else None,
    }


def read(address, size):
    return bytes(session.target.read_memory_block8(address, size)).hex()


def write(address, data):
    session.target.write_memory_block8(address, list(bytes.fromhex(data)))


def catch(other):
    other.halt()
    other.set_vector_catch(Target.VectorCatch.CORE_RESET)
    # Reading clears the flag of an earlier reset.
    other.read32(CortexM.DHCSR)


def reset_if_spared(other):
    """On some chips a core's reset is its own."""
    if other.read32(CortexM.DHCSR) & (CortexM.S_RESET_ST | CortexM.S_HALT) == CortexM.S_HALT:
        other.reset(Target.ResetType.SYSRESETREQ)


def reset(halt):
    # pyOCD would keep a catch that it found, such as that of a debugger which was killed.
    core().set_vector_catch(Target.VectorCatch.NONE)
    if halt:
        on_other_cores(catch)
        session.target.reset_and_halt()
        on_other_cores(reset_if_spared)
        on_other_cores(lambda other: other.set_vector_catch(Target.VectorCatch.NONE))
    else:
        session.target.reset()
        on_other_cores(lambda other: other.resume())


def set_catch():
    """Other cores would run ahead of the one that is caught, and GDB would take it for a stop."""
    if len(session.target.cores) > 1 or servers:
        return False
    leftovers.callback(let_go)
    core().write32(CortexM.DEMCR, core().read32(CortexM.DEMCR) | CortexM.DEMCR_VC_CORERESET)
    return True


def let_go():
    """Unlike `resume`, it uses up no sign of a restart."""
    core().write32(CortexM.DEMCR, core().read32(CortexM.DEMCR) & ~CortexM.DEMCR_VC_CORERESET)
    core().write32(CortexM.DHCSR, CortexM.DBGKEY | CortexM.C_DEBUGEN)
    session.target.flush()


def clear_catch():
    let_go()
    leftovers.pop_all()


def program(path):
    options = {"chip_erase": "sector", "smart_flash": False, "keep_unwritten": False}
    programmer = FileProgrammer(session, lambda _: None, **options)
    programmer.program(path, file_format="hex")


def cores():
    """The numbers of those that answer, the main one first."""
    numbers = [core().core_number]

    def note(other):
        other.get_state()
        numbers.append(other.core_number)

    on_other_cores(note)
    return numbers


def select(number):
    before = core().core_number
    session.target.selected_core = number
    return before


def halt():
    core().halt()


def resume():
    core().resume()


def set_breakpoint(address):
    unit = core().fpb
    return bool(unit and unit.can_support_address(address) and unit.set_breakpoint(address))


def clear_breakpoint(address):
    unit = core().fpb
    unit.remove_breakpoint(unit.find_breakpoint(address))


def registers(wanted):
    names = [name for name in wanted if name in core().core_registers.by_name]
    return dict(zip(names, core().read_core_registers_raw(names)))


def resume_with(values):
    core().write_core_registers_raw(list(values), list(values.values()))
    core().resume()


def serve_gdb():
    server = GDBServer(session, core=core().core_number)
    server.start()
    servers.append(server)
    return server.port


REQUESTS = [
    describe, read, write, reset, program, cores, select, halt, resume, resume_with, registers,
    serve_gdb, set_catch, clear_catch, set_breakpoint, clear_breakpoint,
]


def describe_failure(failure):
    """pyOCD's cleanup may fail too, and hide the cause."""
    earlier = describe_failure(failure.__context__) if failure.__context__ else ""
    return f"{earlier}Error: {type(failure).__name__}: {failure}\n"


def answer(name, arguments):
    try:
        with servers[0].lock if servers else contextlib.nullcontext():
            value = {each.__name__: each for each in REQUESTS}[name](*arguments)
            session.target.flush()
        return {"ok": True, "value": value}
    except Exception as failure:
        return {"ok": False, "value": describe_failure(failure)}


@command("hilt", help="Serve hilt's requests.")
def serve():
    with leftovers:
        for line in sys.stdin:
            if line.startswith("["):
                reply = json.dumps(answer(*json.loads(line)))
                # The log is on stderr too, so a reply follows all that its request logged.
                sys.stderr.write(f"\n@hilt {reply}\n")
                sys.stderr.flush()
