/** Whether a program written against Agentic HIL's results could read hilt's. */
import type { Json } from "../support/rpc.ts";

/** Fields whose value must be the same. */
const EQUAL = new Set(
  `
  exit code isError ok tool error_type step_error_type failed_step field step permission
  permission_granted name index route action cleanup_ok audit_ok diverged_from_file stopped
  stopped_after_step test_config_sha256 side_effect_status side_effect_committed retry_safe backend
  target_detected source sha256 verify reset_after_flash mode artifact_id already_active was_active
  bytes_written bytes_read buffer_remaining_bytes overflow_bytes until_matched hex text encoding
  id id_hex extended rtr data_hex dlc frames_read status active cleared stop_reason target_ok
  address size_bytes byte_order value_unsigned value_signed state run_ok source_tool port_id bus_id
  debugger timeout_s expected_text expected_pattern captured_text captured_value masked_value
  reading matched_text_truncated received_tail_truncated frames_tail_truncated iterations_run
  exit_reason failed_iteration failed_nested_step failed_nested_action iteration attempted outcome
  actions auto_recover_policy auto_recover_policy_source reason_not_attempted equals pattern min max
  unconfigured_devices line steps symbol repository commit ref protocolVersion
  tag classname tests failures errors skipped type files required
`.trim().split(/\s+/),
);

/** Fields that must be there with the same type. Those of neither list are not core. */
const PRESENT = new Set(
  `
  summary report_path log_path started_at finished_at elapsed_ms version executable probe_id probes
  artifact path capture ports available_com_ports session identity data buses supported_adapters
  frame frames session_id breakpoints breakpoint stop resolved_from output run runs active_runs
  report test_config_path result cleanup cleanup_errors config_in_force digest plans plan
  canonical_report_path recovery validation_error bytes_received reads comparator range column
  matched_text received_tail frames_tail iterations elapsed_s devices firmware tools bench
  config_digest elements timestamp time message
`.trim().split(/\s+/),
);

export interface Difference {
  path: string;
  theirs: Json;
  ours: Json;
}

export interface Tally {
  compared: number;
  differences: Difference[];
}

/** hilt may say more. With `everything`, fields that are not core are compared by type too. */
export function compare(theirs: Json, ours: Json, everything = false): Tally {
  const tally: Tally = { compared: 0, differences: [] };
  function walk(theirs: Json, ours: Json, path: string, key: string): void {
    tally.compared++;
    const kind = kindOf(theirs);
    const isAlike = kind === kindOf(ours) ||
      (kind === "null" && !EQUAL.has(key) && ours !== undefined);
    const differ = (): unknown => tally.differences.push({ path, theirs, ours });
    if (!isAlike) differ();
    else if (kind === "array" && theirs.some((item: Json) => kindOf(item) === "object")) {
      if (theirs.length !== ours.length) {
        tally.differences.push({
          path: `${path}.length`,
          theirs: theirs.length,
          ours: ours.length,
        });
      }
      const shared: Json[] = theirs.slice(0, ours.length);
      shared.forEach((item, index) => walk(item, ours[index], `${path}[${index}]`, key));
    } else if (kind === "object") {
      for (const name of Object.keys(theirs)) {
        if (theirs[name] === undefined || !(everything || isCore(name))) continue;
        walk(theirs[name], ours[name], path ? `${path}.${name}` : name, name);
      }
    } else if (EQUAL.has(key) && JSON.stringify(theirs) !== JSON.stringify(ours)) differ();
  }
  walk(theirs, ours, "", "");
  return tally;
}

function isCore(name: string): boolean {
  return EQUAL.has(name) || PRESENT.has(name);
}

function kindOf(value: Json): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}
