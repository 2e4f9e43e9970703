import { success } from "../../core/result.ts";
import { addCommand, type Register } from "../command.ts";

function permissionCommand(name: string, description: string, granted: boolean): Register {
  return (program, cli) => {
    addCommand(program, name, description, `hilt ${name} debuggers.dut.allow_flash`)
      .argument("<keys...>", "permissions, as `hilt doctor` lists them")
      .action(async (keys: string[]) => {
        const { editPermissions } = await import("../operator/edit_permissions.ts");
        cli.report(success(name, editPermissions(cli.bench, keys, granted)));
      });
  };
}

export const grant = permissionCommand("grant", "open a permission in the bench file", true);
export const revoke = permissionCommand("revoke", "close one; it binds at the next action", false);
