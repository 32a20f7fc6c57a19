// Runs the Java example against `sidecall demo --grpc-port`, and checks that it prints what its guide says.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const flags = ["--port", "0", "--grpc-port", "0", "--db", ":memory:"];
const demo = spawn(process.execPath, ["dist/server/cli/main.js", "demo", ...flags]);
try {
  let address;
  for await (const line of createInterface(demo.stdout)) {
    address = /gRPC at ([\d.:]+)/.exec(line)?.[1];
    if (address) break;
  }
  const java = ["-cp", "target/classes:target/dependency/*", "com.example.assistant.Main", address];
  const printed = execFileSync("java", java, { cwd: ".cache/java", encoding: "utf8", timeout: 60_000 });
  assert.equal(printed, /```text\n(Adding [^`]*)```/.exec(readFileSync("docs/own-client.md", "utf8"))[1]);
} finally {
  demo.kill("SIGKILL");
}
