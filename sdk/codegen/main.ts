#!/usr/bin/env node
// Loaded late, so that a missing optional peer gets advice instead of a stack trace.
const { runNodeJs } = await import("@bufbuild/protoplugin").catch(
  advise("@bufbuild/protoplugin", "install --save-dev"),
);
const { plugin } = await import("./plugin.js").catch(advise("@bufbuild/protovalidate", "install"));
runNodeJs(plugin);

function advise(peer: string, command: string) {
  return (error: { code?: string }): never => {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    console.error(`protoc-gen-sidecall needs ${peer}. Run: npm ${command} ${peer}`);
    return process.exit(1);
  };
}
