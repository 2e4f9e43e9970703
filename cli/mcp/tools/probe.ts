import { Buffer } from "node:buffer";
import * as z from "zod";
import { debuggerInfo, listProbes } from "../../../core/actions/debugger_info.ts";
import { flash, imagePathsSchema } from "../../../core/actions/flash.ts";
import { probe } from "../../../core/actions/probe.ts";
import { reset } from "../../../core/actions/reset.ts";
import { untilSchema } from "../../../core/actions/uart/com_read.ts";
import { defmtSchema } from "../../../core/actions/uart/defmt_table.ts";
import { devicesOf } from "../../../core/bench/devices.ts";
import { typeOf } from "../../../core/bench/schema/debugger.ts";
import type { Capability } from "../../../core/devices/probe.ts";
import type { Gate } from "../../../core/gate/gate.ts";
import { readImageFile } from "../../../core/bench/images.ts";
import { BOOT_WAIT_S, restartAndRead } from "../../../core/reactor/restart_and_read.ts";
import { requireUploads, storeUpload, uploadPath } from "../../../core/gate/uploads.ts";
import { exactlyOneOf } from "../../../core/match/comparator.ts";
import { success } from "../../../core/result.ts";
import { parseArguments } from "../../../core/validate.ts";
import { actionTool, type AnyTool, type Call, defineTool } from "../tool.ts";

/** The keys of a tool that takes an image. */
export const imageKeys = { image_path: z.string().optional(), artifact_id: z.string().optional() };

const imageChoice = z.looseObject({}).superRefine(exactlyOneOf("image_path", "artifact_id"));

export function imagePathOf<Path>(
  image: { image_path?: Path; artifact_id?: string },
  { desk }: Call,
): Path | string {
  parseArguments(imageChoice, image);
  return image.image_path ?? uploadPath(desk.gate.live.current, image.artifact_id!);
}

const captureSchema = z.strictObject({
  port_id: z.string().optional(),
  until: untilSchema.optional(),
  wait_timeout_s: z.number().positive().default(BOOT_WAIT_S),
  max_bytes: z.int().positive().optional(),
  defmt: defmtSchema.optional(),
}).transform(({ port_id: port, wait_timeout_s: timeout_s, ...read }) => ({
  port,
  timeout_s,
  ...read,
}));

const flashFirmware = actionTool(
  flash,
  "Flash and verify. capture also resets and reads the boot.",
  {
    keys: { capture: "bare" },
    own: {
      ...imageKeys,
      image_path: imagePathsSchema.optional(),
      reset_after_flash: z.boolean().optional(),
      capture: captureSchema.optional(),
    },

    async call({ capture, reset_after_flash, ...image }, call) {
      const how = { image_path: imagePathOf(image, call), reset_after_flash };
      const result = await restartAndRead(call.desk.caller, call.device, how, capture, call);
      if (image.artifact_id && result.artifact) result.artifact.source = "upload";
      return result;
    },
  },
);

const artifactUpload = defineTool({
  name: "artifact_upload",
  description: "Store an image.",
  input: z.strictObject({
    image_path: z.string().optional(),
    filename: z.string().max(255).optional(),
    data_base64: z.string().refine((text) => !/[^\w+/=\s-]/.test(text), "is not base64").optional(),
  }).superRefine(exactlyOneOf("image_path", "data_base64"))
    .refine((input) => !input.data_base64 || input.filename, "`data_base64` needs a `filename`."),
  changes: "host",
  fits: (gate) => hasProbe(gate),

  call({ image_path, filename = "", data_base64 = "" }, { desk }) {
    const bench = desk.gate.live.current;
    requireUploads(bench);
    const file = image_path === undefined ? undefined : readImageFile(bench, image_path);
    const bytes = file?.bytes ?? new Uint8Array(Buffer.from(data_base64, "base64"));
    return success("artifact_upload", storeUpload(bench, file?.path ?? filename, bytes));
  },
});

/** Whether the bench has a debugger that hilt serves, with `capability` if one is given. */
export function hasProbe({ bench, backends }: Gate, capability?: Capability): boolean {
  return devicesOf(bench, "debugger").map(({ config }) => typeOf(backends.drivers, config))
    .some(({ load, capabilities }) => capability ? capabilities.includes(capability) : load);
}

export const probeTools: AnyTool[] = [
  flashFirmware,
  actionTool(reset, "Reset the board."),
  actionTool(probe, "Does the board answer?", {
    changesOn: (gate) => hasProbe(gate, "detection_by_reset") ? "board" : undefined,
  }),
  actionTool(debuggerInfo, "Its version.", { reported: false }),
  actionTool(listProbes, "List probes.", {
    fits: (gate) => hasProbe(gate, "probe_listing"),
    reported: false,
  }),
  artifactUpload,
];
