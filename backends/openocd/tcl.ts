/**
 * `text` as one Tcl word that stands for itself. The word has no bracket, brace or control
 * character in it, so it is also safe inside a braced script.
 */
export function tclWord(text: string): string {
  const escaped = text.replace(
    /[^\w ./:=,+\u0080-\uffff-]/g,
    (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return `"${escaped}"`;
}

/** A script whose lines are commands, as one line. */
export function oneLine(script: string): string {
  return script.replace(/\n\s*/g, "; ");
}

const [DHCSR, S_HALT, S_RESET_ST] = [0xe000edf0, 1 << 17, 1 << 25];

/**
 * The poll of an ST-Link's high-level driver uses up the sign of a restart, and hides it if the core
 * has halted since. So the sign is read first, and a core that just runs on is not polled at all.
 */
const LOOK_FIRST = oneLine(`set hilt_seen ""; set hilt_runs 0
if {[[target current] cget -type] eq "hla_target" && [[target current] was_examined]} { catch {
  set _ 0x[lindex [mdw ${DHCSR}] 1]
  if {$_ & ${S_RESET_ST}} { set hilt_seen restarted }
  set hilt_runs [expr {!($_ & ${
  S_HALT | S_RESET_ST
}) && [[target current] curstate] eq "running"}] } }`);

/**
 * The state, and after it `restarted` if a poll has met a reset. A poll fails when it finds a lockup,
 * and only the poll after a reset's end sees the state.
 */
export const POLLED_STATE = oneLine(`${LOOK_FIRST}
foreach _ {1 2 3 4 5 6 7 8 9 10} {
  if {$hilt_runs} break
  if {![catch {[target current] arp_poll}] && [[target current] curstate] ne "reset"} break
  if {[[target current] curstate] eq "reset"} { set hilt_seen restarted }
  if {$_ == 10} { error "The core's state cannot be read" }
  if {$_ > 2} { sleep 50 }
}; concat [[target current] curstate] $hilt_seen`);
