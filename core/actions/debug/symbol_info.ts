import { formatAddress } from "../../bytes.ts";
import { count } from "../../text.ts";
import { defineAction } from "../action.ts";
import { checkSymbol, locate, symbolInput } from "./reading.ts";
import { factsOf } from "./symbols.ts";

export const symbolInfo = defineAction({
  name: "symbol_info",
  tool: "debug_symbol_info",
  description: "Gives a symbol's address, size and type.",
  kind: "debugger",
  input: symbolInput,
  effect: "none",
  permissions: () => ["read"],
  preflight: checkSymbol,
  async run(wanted, context) {
    const located = await locate(wanted, context);
    const extent = `${count(located.size, "byte")} at ${formatAddress(located.address)}`;
    return { summary: `${wanted.symbol} has ${extent}.`, ...factsOf(wanted.symbol, located) };
  },
});
