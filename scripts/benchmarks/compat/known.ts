/** The differences that are meant. docs/switching.md gives each of them to users. */

export interface Known {
  /** Matches the line `scene/label: path is THEIRS, in hilt OURS`. The first that fits counts. */
  where: RegExp;
  reason: string;
  /** Whether it depends on a race in Agentic HIL, and so does not show in every run. */
  isOccasional?: boolean;
}

function because(reason: string, ...places: RegExp[]): Known[] {
  return places.map((where) => ({ where, reason }));
}

/** Fields that hilt leaves out, at the end of a path. A field with another value does not fit. */
function absent(label: string, path: string): RegExp {
  return new RegExp(`^${label}[^:]*(: [\\w.-]+)?: ${path} is .*, in hilt absent$`);
}

const STEP = String.raw`\S*\]\.result\.`;
const EFFECT = "(side_effect_status|side_effect_committed|retry_safe)";

export const KNOWN: Known[] = [
  ...because(
    "Agentic HIL's red is wrong: the board sent the line",
    /^serial\/(two claims on a burst|early line)/,
  ),
  ...because(
    "a claim leaves what follows its match for the next",
    /^board\/(red|last-failure).*received_tail\.(hex|text) is ""/,
  ),
  {
    reason: "Agentic HIL's capture may start with a piece of the boot before",
    where:
      /^probe-tools\/flash_firmware \(capture\): capture\.(bytes_read is \d+, in hilt 14|data\.(hex|text) is ".+(.{14,})", in hilt "\3")$/,
    isOccasional: true,
  },
  ...because("an ESP32's boot can be heard on the port that flashes it", /^esp\/boot/),
  ...because(
    "what an ESP32 cannot take is refused before the first step",
    /^esp\/(ELF file|HEX as BIN|init): (JUnit|steps\.length|recovery)/,
  ),
  ...because(
    "an ESP32 that has answered its recovery's reset is not probed as well",
    /^esp\/.*recovery\.actions is .*, in hilt \["reap_processes","reset_halt"\]$/,
  ),
  ...because(
    "a flash that the bench has failed is an error in JUnit, and reports no image as verified",
    /^esp\/(stuck-bit|write-protected|dies|strap|silent): JUnit: \S+(failures|errors|tag) /,
    absent(
      "esp/(stuck-bit|write-protected|dies|strap|silent)",
      `${STEP}(artifact|verify|reset_after_flash)`,
    ),
  ),
  ...because(
    "trouble with the bench is an error in JUnit",
    /^bus\/(missing|old|stuck) bridge: JUnit: \S+(failures|errors|tag) /,
  ),
  ...because(
    "no value is taken from what may be the command's echo",
    /^serial\/out of range: \S+captured_(text|value) is \S+, in hilt null$/,
  ),
  ...because(
    "a file without steps is no plan, and is not parsed",
    /^refused\/duplicate key: line /,
  ),
  ...because("a run that claimed nothing says so in JUnit", /^esp\/resets: JUnit/),
  ...because("a plan needs no `version`", /^refused\/no version/),
  ...because(
    "hilt accepts more",
    /^commands\/.*--wait-s 901: /,
    /^probe-tools\/flash_firmware \(capture without reset\)/,
    /^listing\/argument \w+\.(image_path|symbol|test_config_path): type is "string", in hilt absent$/,
  ),
  ...because(
    "a run over MCP is brief unless `full` is given",
    /^port-tools\/test_reactor_run \((green|red|no plan)\): (steps\[|cleanup[ _]|test_config_|canonical|recovery |path |config_in).*absent$/,
  ),
  ...because(
    "a run's facts stand once in its report, not in each step and result",
    absent("", String.raw`(${STEP})?config_in_force`),
    absent("", `${STEP}(report_path|audit_ok|action|debugger|bus_id|backend)`),
    /^[\w-]+\/[^:]*: run is \{"implicit".*absent$/,
  ),
  ...because(
    "a step's `tool` names its action",
    /\.result\.tool is "test_reactor_run", in hilt "\w+"$/,
  ),
  ...because(
    "logs are kept with the run, and named once they have content",
    absent("", String.raw`\S*log_path`),
  ),
  ...because(
    "details outside the core interface are not repeated",
    absent("benches/", "test_config_path"),
    absent("port-tools/test_reactor_status \\(unknown", "run"),
    absent("probe-tools/debug_halt", "stop\\.frame\\.address"),
    absent("(probe-tools|bus-tools|bus|board)/", `(${STEP})?(session(\\.\\w+)?|stop\\.breakpoint)`),
    absent(
      "(probe-tools/debug_start_session|board/(debug|wrong value))",
      `(${STEP})?(artifact\\.source|mode|target_ok|stop|backend)`,
    ),
    absent(
      "probe-tools/debug_(get_session_status|list_breakpoints)",
      "(target_ok|stop|active|status)",
    ),
    absent("probe-tools/(artifact_upload|debug_symbol_value \\(unknown)", "(artifact|symbol)"),
    absent("", String.raw`\S*(identity\.summary|ports\[\d+\]\.name|available_com_ports\.tool)`),
    absent("port-tools/(classify_last_error|bench_run_start \\(unknown)", "(report_path|id)"),
    absent(
      "(background/(detach|running)|port-tools/test_reactor_run \\(detached)",
      "(name|test_config_path|report_path|started_at)",
    ),
    absent(
      "(commands/|probe-tools/debugger_probes_list)",
      "(run|path|field|debugger|steps|auto_recover_policy|report_path)",
    ),
    absent(
      "",
      String
        .raw`(\S*recovery\.(summary|auto_recover_policy\w*|reason_not_attempted)|validation_error\.port_id)`,
    ),
  ),
  ...because(
    "only a call to a device says what it did to it",
    absent(
      "(commands/|background/busy|benches/com_session_start|port-tools/(bench_run|test_reactor))",
      EFFECT,
    ),
    absent("probe-tools/(debugger_probes_list|debug_symbol_value)", EFFECT),
  ),
  ...because(
    "a call that was refused before it reached its device is safe to retry",
    /\/\w+ \((unknown port|unknown bus|no debugger|no file|long)\): (side_effect_status is "unknown", in hilt "not_started"|retry_safe is false)/,
  ),
  ...because("a single call runs no recovery", absent("bus-tools/can_send \\(long", "recovery")),
  ...because("a busy device is always `device_busy`", /is "resource_busy", in hilt "device_busy"/),
  ...because(
    "an error has hilt's general type",
    /is "not_supported", in hilt "unknown_device"$/,
    /is "junit_xml_requires_synchronous_run", in hilt "invalid_argument"$/,
    /is "run_report_not_found", in hilt "report_not_found"$/,
  ),
  ...because(
    "`field` points at what the file says",
    /validation_error\.field is "steps\[(\d+)\]\.\w+", in hilt "steps\[\1\](\.device)?"$/,
    /: field is "\$", in hilt /,
    /^benches\/version 3 without identity: field/,
  ),
  ...because(
    "JUnit names the plan and the error as closely as they are known",
    /^refused\/(unknown key|unknown action|no steps|not YAML|duplicate key|version 1): JUnit: elements/,
    /^bus\/stuck bridge: JUnit: \S+type is "cleanup_failed"/,
  ),
  ...because(
    "a stop cuts the step short, and waits for the cleanup",
    /^(background\/stop|port-tools\/test_reactor_stop): state is "running", in hilt "stopped"$/,
    /^(background\/stopped|port-tools\/test_reactor_status).*: (stopped_after_step is 2, in hilt 1|steps\[1\]\.result\.ok is true, in hilt false)$/,
  ),
  ...because(
    "Ctrl-C exits as any other failure does",
    /^background\/Ctrl-C: exit is 130, in hilt 1$/,
  ),
  ...because(
    "a core that missed its breakpoint is not reported as well",
    /^probe-tools\/debug_continue \(no stop\): (target_ok|stop\.stop_reason) is/,
  ),
  ...because(
    "--strict fails the plan that is at fault",
    /^commands\/check-plan --strict other.yaml: plans\[0\]\.ok is true/,
  ),
  ...because(
    "a command that both programs have is hilt's own",
    /^commands\/(init|setup|grant|doctor|recover|lease-status)[^:]*: (tool is|exit is \d, in hilt 2$)/,
    /^commands\/init[^:]*: ok is true/,
  ),
  ...because(
    "a refused command has its own spelling as `tool`",
    /^commands\/.*: tool is "\w+", in hilt "(test-reactor|debugger-probes)[\w-]*"$/,
  ),
  ...because("the server is named hilt", /^listing\/initialize .*: name is/),
  ...because(
    "shared buses, power supplies, incidents and self-upgrade are not served",
    /^listing\/argument can_\w+\.participant: .*absent$/,
    /^listing\/(\w+ )?(power_supply_|hardware_|server_upgrade|project_config_(create|adopt|reload)).*absent$/,
  ),
];
