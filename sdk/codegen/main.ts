#!/usr/bin/env node
// Loaded late, so that a missing optional peer gets advice instead of a stack trace.
const protoplugin = await import("@bufbuild/protoplugin").catch((error: { code?: string }) => {
  if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
  console.error("protoc-gen-sidecall needs @bufbuild/protoplugin. Run: npm install --save-dev @bufbuild/protoplugin");
  return process.exit(1);
});
protoplugin.runNodeJs((await import("./plugin.js")).plugin);
