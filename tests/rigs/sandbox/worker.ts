const attempts = {
  run: (program) => new Deno.Command(program, { args: ["--version"], clearEnv: true }).output(),
  write: (path) => Deno.writeTextFile(path, "written"),
  listen: (hostname) => Deno.listen({ hostname, port: 0 }).close(),
};

self.onmessage = async ({ data: { args } }) => {
  for (const [kind, subject] of args.slice(1).map((arg) => arg.split("="))) {
    try {
      await attempts[kind](subject);
      console.log("allowed");
    } catch (error) {
      console.log(error.name);
    }
  }
  self.postMessage({ type: "exit", code: 0 });
};
self.postMessage({ type: "ready" });
