/** Whose fault a failure is. It decides the exit code: 1, 2 and 3. */
export type Blame = "firmware" | "request" | "bench";

/** Every `error_type`, with its blame and its next step. A `next_step` fact overrides the latter. */
// deno-fmt-ignore
export const ERROR_TABLE = {
  // Claims
  comparator_unmet: ["firmware", "Compare the claim with what the board said, and fix the firmware."],
  uart_expect_timeout: ["firmware", "Compare the claim with what the board said, and fix the firmware."],
  fail_on_matched: ["firmware", "Read the board's output around that line to find why it was printed."],
  unexpected_output: ["firmware", "Find why the firmware printed what the plan forbids."],
  port_silent: ["firmware", "Check that the firmware runs, or set `allow_silence: true` if silence is right."],
  unit_tests_failed: ["firmware", "Fix the failing cases."],
  unit_tests_incomplete: ["firmware", "Find why the test run did not reach a summary that agrees with its cases."],
  target_exception: ["firmware", "Run `hilt diagnose` to see the fault and where it happened."],
  unexpected_breakpoint: ["firmware", "See where the core stopped; look for a BKPT instruction there."],
  unexpected_stop: ["firmware", "See where and why the core stopped."],
  symbol_size_mismatch: ["firmware", "Check the symbol's type against `size_bytes`."],

  // Calls, plans and bench files
  invalid_argument: ["request", "Correct the argument and try again."],
  unknown_tool: ["request", "Call one of the tools that the server lists."],
  not_supported: ["request", "Use a device that supports this, or leave it out."],
  config_file_not_found: ["request", "Run `hilt init`, or `hilt init --sim` if you have no board."],
  config_ambiguous: ["request", "Choose one with `--bench NAME`, or mark one `default: true`."],
  config_invalid: ["request", "Have the operator correct the bench file."],
  config_unreadable: ["request", "Check the bench file's owner and mode."],
  unsafe_configured_path: ["request", "Have the operator move it out of the folders that hilt or the agent can write."],
  test_config_not_found: ["request", "Check the plan's path."],
  test_config_invalid: ["request", "Correct the plan; `hilt check PLAN` checks it without hardware."],
  test_config_unreadable: ["request", "Check the plan's owner and mode."],
  permission_denied: ["request", "Report this to the operator and stop. Do not reach the board another way."],
  permission_widening_denied: ["request", "Report this to the operator and stop. Only `hilt grant` opens a permission."],
  unknown_device: ["request", "Use a name that `hilt devices` lists."],
  undeclared_device: ["request", "Stop the bench run, and start one that names this device."],
  run_already_active: ["request", "Stop the open run first."],
  run_not_found: ["request", "Use a name that `hilt runs` lists."],
  report_not_found: ["request", "Run a plan or an action first."],
  session_not_active: ["request", "Open the session first."],
  session_already_active: ["request", "Close the open session first."],
  output_validation_failed: ["request", "Choose an output path inside the allowed folders."],
  pattern_too_slow: ["request", "Simplify the pattern: avoid a repeat inside a repeat."],

  // Images and symbols
  artifact_not_found: ["request", "Build the firmware, or correct the path."],
  artifact_validation_failed: ["request", "Rebuild the image into one of the bench's `artifacts.allowed_roots`."],
  artifact_too_large: ["request", "Use a smaller image, or have the operator raise `artifacts.max_upload_size_mb`."],
  artifact_changed: ["request", "Let the build finish, then try again."],
  symbol_not_found: ["request", "Check the name, and that the linker kept the symbol."],
  symbol_width_not_numeric: ["request", "Compare a member or element of 1, 2, 4 or 8 bytes."],
  symbol_source_not_available: ["request", "Flash an ELF first, or name one."],
  symbol_source_changed: ["request", "Flash this ELF, or name the one that the board holds."],

  // The bench
  device_busy: ["bench", "Wait for the holder to finish, or pass `--wait SECONDS`."],
  resource_busy: ["bench", "Wait for the other call to finish."],
  resource_quarantined: ["bench", "Have the operator inspect the audit log and run `hilt recover`."],
  lock_unavailable: ["bench", "Make the lock folder writable for every account that uses the bench."],
  run_stopped: ["bench", "Run it again when you are ready."],
  interrupted: ["bench", "Run it again when you are ready."],
  timeout: ["bench", "Check the device and its cable, or raise its `timeout_s`."],
  cleanup_failed: ["bench", "Run `hilt doctor` before the next run."],
  audit_unavailable: ["bench", "Make the state folder writable and free some space in it."],
  audit_failed: ["bench", "Make the state folder writable and free some space in it."],
  output_write_failed: ["bench", "Check that the output's folder is writable and has space."],
  junit_xml_write_failed: ["bench", "Check that the output's folder is writable and has space."],
  internal_error: ["bench", "This is a bug in hilt. Report it, with the output under HILT_DEBUG=1."],

  // Debuggers
  debugger_not_found: ["bench", "Install the debugger, or set `executable` in the bench file."],
  debugger_config_not_found: ["bench", "Correct `interface_cfg` or `target_cfg` in the bench file."],
  debugger_command_rejected: ["bench", "Check the debugger's version and scripts against the transcript."],
  debugger_error: ["bench", "Read the transcript, and check the probe's cable."],
  adapter_not_found: ["bench", "Plug in the probe, and run `hilt doctor` to check USB access."],
  adapter_usb_error: ["bench", "Replug the probe."],
  target_not_detected: ["bench", "Check the board's power and debug wiring, and the target named in the bench file."],
  target_type_invalid: ["bench", "Correct `target_type`, or run `pyocd pack install TARGET`."],
  target_command_error: ["bench", "Reset or power-cycle the board."],
  target_state_unconfirmed: ["bench", "Read the transcript, and check the board's power."],
  flash_failed: ["bench", "Check that the image is linked for this chip's flash, then flash again."],
  flash_erase_failed: ["bench", "Check write protection, or set `connect_mode: under_reset`."],
  verify_failed: ["bench", "Flash again. If it repeats, suspect the chip's flash or its supply."],
  reset_failed: ["bench", "Check the reset wiring, or power-cycle the board."],
  memory_read_failed: ["bench", "Check that the address exists on this chip."],
  gdb_not_found: ["bench", "Install gdb-multiarch, or set `debug.gdb_executable` in the bench file."],
  halt_not_confirmed: ["bench", "Reset the board: its core may still be running."],
  breakpoint_cleanup_failed: ["bench", "End the debug session and reset the board."],

  // Serial ports
  com_port_not_configured: ["request", "Use a port that `hilt devices` lists."],
  com_port_not_bound: ["request", "Have the operator set the port's `device` in the bench file."],
  com_port_busy: ["bench", "Close the other program that has the port open."],
  com_port_open_failed: ["bench", "Plug in the adapter, and run `hilt doctor` to check access to it."],
  com_port_identity_mismatch: ["bench", "Plug in the adapter that the bench file names, or correct the file."],
  com_port_identity_unverified: ["bench", "Use a USB port, or remove its identity from the bench file."],
  serial_read_failed: ["bench", "Check the port's cable."],
  serial_write_failed: ["bench", "Check the port's cable."],
  serial_write_incomplete: ["bench", "Check that the far end reads, or raise `write_timeout_s`."],
  serial_bytes_lost: ["bench", "Check the cable, or raise the port's `max_buffer_bytes`."],

  // CAN
  can_bus_not_configured: ["request", "Use a bus that `hilt devices` lists."],
  can_listen_only_mode: ["request", "Send on a bus that is not `listen_only`."],
  can_classic_frame_too_large: ["request", "Send fewer bytes, or use a bus with `fd: true`."],
  can_fd_frame_length_invalid: ["request", "Pad the data to 12, 16, 20, 24, 32, 48 or 64 bytes."],
  can_fd_remote_frame_unsupported: ["request", "Send the remote frame as a classic frame."],
  can_listen_only_unconfirmed: ["bench", "Have the operator put the adapter in listen-only mode."],
  can_listen_only_unsupported: ["bench", "Use an adapter that has a listen-only mode."],
  can_interface_not_found: ["bench", "Plug in the adapter; `ip link show` lists the interfaces."],
  can_adapter_open_failed: ["bench", "Check the adapter, and the bus's entry in the bench file."],
  can_send_failed: ["bench", "Check the wiring, the termination and the bit rate, and that another node is on the bus."],
  can_read_failed: ["bench", "Check the adapter and its cable."],
  can_bus_off: ["bench", "Check the wiring, the termination and the bit rate, then restart the interface."],
  can_frames_lost: ["bench", "Run it again. If it repeats, read sooner, or lower the load on the bus or on this machine."],
  can_adapter_not_found: ["bench", "Correct the bus's `executable` in the bench file."],
  can_adapter_process_start_failed: ["bench", "Check that the bridge program can be run."],
  can_adapter_process_exited: ["bench", "Read the bridge's output in the bus's log."],
  can_adapter_timeout: ["bench", "Check the adapter, or raise the bus's `timeout_s`."],
  can_adapter_invalid_response: ["bench", "Correct the bridge program; the bus's log has what it said."],
  can_adapter_protocol_unsupported: ["bench", "Use a bridge that speaks protocol version 2."],
  can_adapter_close_failed: ["bench", "Check that the adapter has left the bus."],

  // Power
  power_switch_failed: ["bench", "Read the command's output, and check the switch."],

  // Sensors
  sensor_missing: ["bench", "Compare the sensor's `bus` and `address` in the bench file with those in the firmware."],
  sensor_not_polled: ["firmware", "Check that the firmware starts its I2C controller and keeps polling, or raise `timeout_s`."],
  sample_not_acknowledged: ["firmware", "Make the firmware acknowledge each sample once it has read it."],
  sample_too_slow: ["firmware", "Make the firmware take samples sooner."],
  sample_output_wrong: ["firmware", "Compare the rule with what the firmware does for that value."],
  sweep_bound_exceeded: ["firmware", "Replay the worst run to see which readings misled the firmware."],

  // Evidence
  report_altered: ["bench", "Do not rely on that run. Restore its folder from a backup, or remove it."],
  traces_not_configured: ["request", "Have the operator set `traces.otlp_endpoint` in the bench file, or OTEL_EXPORTER_OTLP_ENDPOINT."],
  traces_credential_missing: ["bench", "Set the token in the environment, then run `hilt traces send`."],
  traces_credential_refused: ["bench", "Check the token and its scopes, then run `hilt traces send`."],
  traces_throttled: ["bench", "Run `hilt traces send` later."],
  traces_unreachable: ["bench", "Check the endpoint and the network, then run `hilt traces send`."],
  traces_rejected: ["bench", "Check the endpoint's address and its limits, then run `hilt traces send`."],

  // Remote benches
  ssh_not_found: ["bench", "Install OpenSSH's client."],
  remote_unreachable: ["bench", "Check that `ssh HOST` logs in without a question, and that the key's forced command is `hilt serve`."],
  remote_connection_lost: ["bench", "Check the network and the bench's machine, then run it again."],
  remote_protocol_error: ["bench", "Install the same version of hilt on both machines."],
  labgrid_not_found: ["bench", "Install labgrid with `pip install labgrid`, and put `labgrid-client` on PATH."],
  labgrid_failed: ["bench", "Check the coordinator's address, and that `labgrid-client places` answers."],
  no_matching_place: ["request", "Compare the tags with those that `labgrid-client -v places` shows."],
} as const satisfies Record<string, readonly [Blame, string]>;

export type ErrorType = keyof typeof ERROR_TABLE;
