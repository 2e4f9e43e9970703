import { BUS } from "../../../core/actions/can/bus_session.ts";
import { canClose, canOpen } from "../../../core/actions/can/open.ts";
import { canPoll } from "../../../core/actions/can/read.ts";
import { canSend } from "../../../core/actions/can/send.ts";
import { devicesOf } from "../../../core/bench/devices.ts";
import { planSchema } from "../../../core/reactor/plan_schema.ts";
import { success } from "../../../core/result.ts";
import { count } from "../../../core/text.ts";
import { actionTool, type AnyTool, defineTool, perform } from "../tool.ts";

/** Refused by name, so not worth a line in the list. */
const keys = { participant: "hidden" } as const;
const own = {
  dbc: planSchema.shape.dbc.describe(
    "The DBC file that names `message`: its path, or {path, encoding}",
  ),
};

const canBusesList = defineTool({
  name: "can_buses_list",
  description: "List the bench's CAN buses.",
  changes: "nothing",
  fits: ({ bench }) => devicesOf(bench, "can").length > 0,
  call(_, { desk: { gate } }) {
    const buses = devicesOf(gate.live.current, "can").map((bus) => {
      const { adapter, channel, bitrate, fd, listen_only, permissions } = bus.config;
      const session_active = gate.station(bus).sessions.has(BUS);
      const config = { adapter, channel, bitrate, fd, listen_only, permissions };
      return [bus.name, { ...config, session_active }];
    });
    return success<{ buses: object; supported_adapters: string[] }>("can_buses_list", {
      summary: `The bench has ${count(buses.length, "CAN bus", "CAN buses")}.`,
      buses: Object.fromEntries(buses),
      supported_adapters: ["socketcan", "slcan", "process"],
    });
  },
});

export const canTools: AnyTool[] = [
  actionTool(canOpen, "Open a CAN bus and collect its frames.", { keys }),
  actionTool(
    canSend,
    "Send a frame on an open bus: frame_id and data_hex, or message and signals.",
    {
      keys,
      own,
      call: ({ dbc, ...input }, call) => perform(canSend, input, call, { dbc }),
    },
  ),
  actionTool(
    canPoll,
    "Take an open bus's frames, or wait for `until_id`. With comparator and timeout_s, judge them.",
    {
      keys: { ...keys, timing: "refused", period: "refused" },
      own,
      call: ({ dbc, ...input }, call) => perform(canPoll, input, call, { dbc }),
    },
  ),
  actionTool(canClose, "Close a CAN bus and release it.", { keys }),
  canBusesList,
];
