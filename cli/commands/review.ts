/** The commands that hand stored runs to someone else. */
import { InvalidArgumentError } from "commander";
import { HiltError } from "../../core/errors.ts";
import { statOf } from "../../core/paths.ts";
import { success } from "../../core/result.ts";
import type { ExportOptions } from "../../core/review/export/export.ts";
import type { Exported } from "../../core/review/export/manifest.ts";
import type { HandoffRequest } from "../../core/review/handoff/write.ts";
import type { Cli } from "../cli.ts";
import { addCommand, parsePath, type Register } from "../command.ts";
import { renderProof } from "../render/proof.ts";
import { field, renderResult } from "../render/result.ts";

const EXPORT = "hilt evidence export 7e21 9c04 --out evidence --redact";
const VERIFY = "hilt evidence verify proof.json --key bench.pem";
const KEY = "hilt evidence key > bench.pem";

interface VerifyFlags {
  key?: string;
  sha256?: string;
}

export const review: Register = (program, cli) => {
  const group = addCommand(program, "evidence", "hand runs to a reviewer", EXPORT, KEY, VERIFY);
  addCommand(group, "export", "gather runs into a folder, with a signed manifest", EXPORT)
    .argument("<runs...>", "their names, or the ends of them")
    .requiredOption("--out <folder>", "a new or empty folder", parsePath)
    .option("--with-core", "also the core dumps, which hold the firmware and all of its RAM")
    .option("--redact", "replace user and host names, home paths and probe serials")
    .option("--redact-also <text...>", "redact, and replace this text too")
    .action(async (names: string[], options: ExportOptions) => {
      const { exportEvidence } = await import("../../core/review/export/export.ts");
      reportExport(cli, exportEvidence(cli.bench, names, options));
    });
  addCommand(group, "key", "print the public half of the bench's signing key", KEY)
    .action(async () => {
      const { keyIdOf, pemOf, signerOf } = await import("../../core/review/signing/key.ts");
      const { publicKey } = signerOf(cli.bench);
      const key = { key_id: keyIdOf(publicKey), public_key: pemOf(publicKey) };
      const summary = `The public key of the bench "${cli.bench.name}".`;
      const result = success<typeof key>("evidence", { summary, ...key });
      cli.report(result, () => key.public_key.split("\n"));
    });
  addCommand(group, "verify", "check a proof or an export; it needs no bench", VERIFY)
    .argument("<path>", "what `prove --out` or `export` wrote", parsePath)
    .option("--key <public>", "the bench's public key, or a file that holds it")
    .option("--sha256 <digest>", "the manifest's digest, as `export` printed it", parseDigest)
    .action((path: string, flags: VerifyFlags) => verify(cli, path, flags));

  addCommand(
    program,
    "handoff",
    "write what the next agent needs, or check what the last one wrote",
    'hilt handoff --root-cause "DIAG ON is never parsed" --gap "hardware: no CAN adapter"',
    "hilt handoff --verify .agentic-hil/reports/handoff.md",
  )
    .argument("[plans...]", "YAML files, or folders of them (default: every plan that has run)")
    .option(
      "--out <folder>",
      "for handoff.md and handoff.json (default: with the reports)",
      parsePath,
    )
    .option("--root-cause <text>", "your own account, which is marked unverified")
    .option("--recipe <text>", "what you would do next, marked the same")
    .option(
      "--gap <class:text>",
      "logic, permission, credential or hardware; may be repeated",
      (gap: string, earlier: string[] = []) => [...earlier, gap],
    )
    .option("--verify <file>", "recheck a handoff, and say what has changed since", parsePath)
    .action(
      async (plans: string[], { gap: gaps, ...flags }: HandoffRequest & { gap?: string[] }) => {
        const { handoff } = await import("../../core/review/handoff/mod.ts");
        const result = handoff(cli.bench, { ...flags, gaps, plans: plans.map(parsePath) });
        cli.report(
          result,
          () => [...renderResult(result), ...field("changed", result.changes ?? [])],
        );
      },
    );
};

async function verify(cli: Cli, path: string, flags: VerifyFlags): Promise<void> {
  const { readPublicKey } = await import("../../core/review/signing/key.ts");
  const key = flags.key === undefined ? undefined : readPublicKey(flags.key);
  if (!statOf(path)?.isFile) {
    const { verifyEvidence } = await import("../../core/review/export/verify.ts");
    return reportExport(cli, verifyEvidence(path, flags.sha256, key));
  }
  if (!key || flags.sha256) {
    throw new HiltError(
      "invalid_argument",
      "A proof is checked with --key, and with nothing else.",
      {
        next_step:
          "Ask the bench's operator for what `hilt evidence key` prints. For an export, name its folder.",
      },
    );
  }
  const { verifyProof } = await import("../../core/review/prove/signed.ts");
  const proof = verifyProof(path, key);
  const result = success<typeof proof>("evidence", proof);
  cli.report(result, () => renderProof(result));
}

function reportExport(cli: Cli, outcome: Exported): void {
  const result = success("evidence", outcome);
  const runs = outcome.runs.map(({ run, verdict, name, simulated }) =>
    `${run}  ${verdict}  ${name}${simulated ? " (simulated)" : ""}`
  );
  cli.report(result, () => [
    ...renderResult(result),
    ...field("runs", runs),
    ...field("manifest", [outcome.manifest_sha256]),
    ...field("private", outcome.substitutions ? [outcome.substitutions] : []),
  ]);
}

function parseDigest(text: string): string {
  const digest = text.trim().toLowerCase().replace(/^sha256:/, "");
  if (/^[0-9a-f]{64}$/.test(digest)) return digest;
  throw new InvalidArgumentError("Give all 64 hex digits.");
}
