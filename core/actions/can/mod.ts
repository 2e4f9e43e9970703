import { canClose, canOpen } from "./open.ts";
import { canRead } from "./read.ts";
import { canSend } from "./send.ts";

export const CAN_ACTIONS = [canOpen, canSend, canRead, canClose];
