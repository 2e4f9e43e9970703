/** The one-liners that work on a port. */
import { InvalidArgumentError, Option } from "commander";
import { findDevice } from "../../core/bench/devices.ts";
import { plainLines } from "../../core/plain_text.ts";
import { sendLine, type SendTerms } from "../../core/reactor/send_line.ts";
import type { Result } from "../../core/result.ts";
import { printable } from "../../core/text.ts";
import {
  addCommand,
  allowOption,
  deviceOption,
  parseSeconds,
  type Register,
  waitOption,
} from "../command.ts";
import { oneLiner, type OneLinerFlags } from "../one_liner.ts";
import { renderResult, renderWarnings } from "../render/result.ts";
import { yellow } from "../render/terminal.ts";

interface MonitorFlags extends OneLinerFlags {
  until?: string;
  for?: number;
  timestamps: boolean;
  raw?: boolean;
  hex?: boolean;
  highlight?: string[];
  filter?: string[];
  exclude?: string[];
  follow?: boolean;
}

const OF_LINES = ["highlight", "filter", "exclude"];

export const port: Register = (program, cli) => {
  const description = "write a line to a port and show the answer";
  addCommand(program, "send", description, "hilt send STATUS --expect READY")
    .argument("<text>", "the port's line ending is added")
    .option("--expect <text>", "pass only if the answer holds this")
    .option("--hex", 'both are bytes, such as "01 ff"; --expect takes ?? for any one')
    .option(
      "--timeout <seconds>",
      "how long to wait (default: 1, or 5 with --expect)",
      parseSeconds,
    )
    .addOption(allowOption())
    .addOption(deviceOption())
    .addOption(waitOption())
    .action((text: string, flags: SendTerms & OneLinerFlags) =>
      oneLiner(cli, flags, (caller, options) => sendLine(caller, text, flags, options), { render })
    );

  const example = "hilt monitor --until READY --for 10";
  addCommand(program, "monitor", "show what a port receives, and send what you type", example)
    .option("--until <text>", "end when this comes, and fail if it does not")
    .option("--for <seconds>", "end after this long", parseSeconds)
    .option("--no-timestamps", "leave out the time of each line")
    .option("--highlight <text>", "mark this text; may be repeated", another)
    .option("--filter <text>", "show only lines with one such text", another)
    .option("--exclude <text>", "leave out lines with any such text", another)
    .addOption(new Option("--hex", "show the bytes in hex").conflicts(["raw", ...OF_LINES]))
    .addOption(
      new Option("--raw", "pass the bytes on unchanged, control characters too")
        .conflicts(OF_LINES),
    )
    .option("--follow", "never take the port: show only the traffic of others")
    .addOption(allowOption())
    .addOption(deviceOption())
    .addOption(waitOption())
    .action((flags: MonitorFlags) =>
      oneLiner(cli, flags, async (caller, options) => {
        const { Display } = await import("../render/display.ts");
        const { monitorPort } = await import("../../core/reactor/monitor.ts");
        const { device, follow, until, for: timeout_s } = flags;
        const { addressNamer } = await import("../../core/reactor/addresses.ts");
        const explain = addressNamer(caller.gate, findDevice(cli.bench, "uart", device));
        using display = new Display({ ...flags, explain, silent: cli.json });
        return await monitorPort(caller, { device, follow, until, timeout_s }, display, options);
      }, {
        spinner: false,
        // The board's lines are the output, and have been shown already.
        render: (result) => result.ok ? [] : renderResult({ ...result, received_tail: undefined }),
      })
    );
};

function render(result: Result): string[] {
  if (!result.ok) return renderResult(result);
  if (result.answer || result.claimed) {
    return [...renderResult(result), ...plainLines(result.answer!)];
  }
  return [`${yellow("!")} ${printable(result.summary)}`, ...renderWarnings(result)];
}

function another(text: string, earlier: string[] = []): string[] {
  if (text && text.length <= 256 && earlier.length < 64) return [...earlier, text];
  throw new InvalidArgumentError("Give up to 64 texts of 1 to 256 characters.");
}
