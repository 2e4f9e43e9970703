import * as z from "zod";
import { ALLOWANCES } from "../../../core/actions/plan_state.ts";
import * as uart from "../../../core/actions/uart/mod.ts";
import { devicesOf, findDevice } from "../../../core/bench/devices.ts";
import { comparatorSchema } from "../../../core/match/comparator.ts";
import { onPort } from "../../../core/reactor/on_port.ts";
import { success } from "../../../core/result.ts";
import { count } from "../../../core/text.ts";
import { attachedPorts } from "../../ports.ts";
import { actionTool, type AnyTool, defineTool } from "../tool.ts";

/** A plan declares its frames. */
const PLANS_ONLY = { frame: "refused", fields: "refused" } as const;

const { equals, pattern, json } = comparatorSchema.shape;

const comAsk = actionTool(
  uart.uartAsk,
  "Send a line; return or judge the answer line. Needs no session.",
  {
    keys: {
      ...PLANS_ONLY,
      hex: "refused",
      timing: "refused",
      comparator: "refused",
      echo: "refused",
      raw: "refused",
      fail_on: "refused",
      ignore: "list",
      equals: "bare",
      pattern: "bare",
      json: "bare",
    },
    // An empty text is a bare line end.
    own: { text: z.string(), equals, pattern, json, allow: z.array(z.enum(ALLOWANCES)).optional() },

    async call({ text, equals, pattern, json, allow = [], ...rest }, call) {
      const { caller, gate } = call.desk;
      const port = findDevice(gate.bench, "uart", call.device);
      const comparator = (equals ?? pattern ?? json) === undefined
        ? undefined
        : { equals, pattern, json };
      const input = { text: uart.withLineEnding(text, port), comparator, ...rest };
      const request = caller.request(uart.uartAsk, port.name, input);
      if (!comparator) allow.push("reset");
      return (await onPort(caller, port.name, [request], { ...call, allow })).at(-1)!;
    },
  },
);

const comPortsList = defineTool({
  name: "com_ports_list",
  description: "List ports.",
  changes: "nothing",
  fits: ({ bench }) => devicesOf(bench, "uart").length > 0,
  call(_, { desk: { gate } }) {
    const entries = devicesOf(gate.live.current, "uart").map((port) => {
      const { device, baudrate, encoding, permissions } = port.config;
      const session_active = gate.station(port).sessions.has(uart.PORT);
      return [port.name, { device, baudrate, encoding, permissions, session_active }];
    });
    return success<{ ports: object; available_com_ports: object }>("com_ports_list", {
      summary: `The bench has ${count(entries.length, "port")}.`,
      ports: Object.fromEntries(entries),
      available_com_ports: attachedPorts(),
    });
  },
});

export const serialTools: AnyTool[] = [
  comAsk,
  actionTool(uart.uartOpen, "Open the port.", {
    keys: { dtr: "refused", rts: "refused", defmt: "bare" },
  }),
  actionTool(uart.uartWrite, "Write to the open port. Adds no newline.", {
    keys: PLANS_ONLY,
  }),
  actionTool(uart.comRead, "Read the open port, or wait for `until`."),
  actionTool(uart.uartClose, "Close the port."),
  comPortsList,
];
