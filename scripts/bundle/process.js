/** All that commander asks of node:process when it only parses a command line. */
function terminal(stream) {
  return {
    get isTTY() {
      return stream.isTerminal();
    },
    get columns() {
      return Deno.consoleSize().columns || undefined;
    },
  };
}

export default { env: {}, stdout: terminal(Deno.stdout), stderr: terminal(Deno.stderr) };
