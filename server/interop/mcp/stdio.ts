import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { parseJSONRPCMessage, type Transport } from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import spawn from "cross-spawn";
import { partsOf, readMessage } from "./messages.js";
import type { McpStdioServer } from "./options.js";

/** How long a process has to end after its input has, and again after SIGTERM. */
const graceMs = 2_000;

/** In place of the SDK's, which gives no way to read a message first, and starts a second process to ask its revision. */
export function stdioTransport({ command, args = [], cwd }: McpStdioServer, variables: Record<string, string>) {
  let child: ChildProcess | undefined;
  let exited: Promise<unknown> = Promise.resolve();
  let closing: Promise<void> | undefined;

  async function receive(output: Readable): Promise<void> {
    for await (const line of partsOf(output, "\n")) {
      try {
        transport.onmessage?.(parseJSONRPCMessage(readMessage(line)));
      } catch (error) {
        // Servers print other things too.
        transport.onerror?.(error as Error);
      }
    }
  }

  async function end(): Promise<void> {
    child?.stdin?.end();
    let timer = setTimeout(() => {
      timer = setTimeout(() => child?.kill("SIGKILL"), graceMs);
      child?.kill("SIGTERM");
    }, graceMs);
    await exited;
    clearTimeout(timer);
    // A process that it started may still hold this open.
    child?.stdout?.destroy();
  }

  // By `pid` and `stderr` the SDK knows that silence after its first question means an older server.
  const transport: Transport & { pid: null; stderr: null } = {
    pid: null,
    stderr: null,
    async start() {
      const env = { ...getDefaultEnvironment(), ...variables };
      child = spawn(command, args, { cwd, env, stdio: ["pipe", "pipe", "inherit"], windowsHide: true });
      exited = once(child, "exit").catch(() => {});
      child.on("error", (error) => transport.onerror?.(error));
      child.stdin?.on("error", (error) => transport.onerror?.(error));
      void receive(child.stdout as Readable)
        .catch((error) => transport.onerror?.(error))
        .then(() => {
          void transport.close();
          transport.onclose?.();
        });
      await once(child, "spawn");
    },
    async send(message) {
      child?.stdin?.write(`${JSON.stringify(message)}\n`);
    },
    close() {
      closing ??= end();
      return closing;
    },
  };
  return transport;
}
