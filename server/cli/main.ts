#!/usr/bin/env node
import { backup, backupHelp } from "./backup.js";
import { breaking, breakingHelp } from "./breaking.js";
import { conformance, conformanceHelp } from "./conformance.js";
import { demo, demoHelp } from "./demo.js";
import { exportHelp, exportSession } from "./export.js";
import { init, initHelp } from "./init.js";
import { keys, keysHelp } from "./keys.js";
import { replay, replayHelp } from "./replay.js";
import { serve, serveHelp } from "./serve.js";
import { UsageError } from "./usage-error.js";
import { deleteUser, deleteUserHelp, exportUser, exportUserHelp } from "./users.js";
import { vendor, vendorHelp } from "./vendor.js";

/** Each resolves once its work is done, which for a server is when it has shut down. */
const commands = new Map([
  ["init", { run: init, help: initHelp, summary: "Write a config, make a key, and print the tag to paste" }],
  ["serve", { run: serve, help: serveHelp, summary: "Run the agents of a config" }],
  ["keys", { run: keys, help: keysHelp, summary: "Create, list and revoke keys" }],
  ["export", { run: exportSession, help: exportHelp, summary: "Write a session as lines of JSON" }],
  ["replay", { run: replay, help: replayHelp, summary: "Run exported sessions again, and show what differs" }],
  ["backup", { run: backup, help: backupHelp, summary: "Copy the database, even while it is in use" }],
  ["export-user", { run: exportUser, help: exportUserHelp, summary: "Write all of one user's data, for them to read" }],
  ["delete-user", { run: deleteUser, help: deleteUserHelp, summary: "Delete all of one user's data" }],
  ["demo", { run: demo, help: demoHelp, summary: "Serve a demo: a shop, or a support desk" }],
  ["conformance", { run: conformance, help: conformanceHelp, summary: "Hold a client of your own to the protocol" }],
  ["breaking", { run: breaking, help: breakingHelp, summary: "Check tools and widgets for breaking changes" }],
  ["vendor", { run: vendor, help: vendorHelp, summary: "Copy the .proto files that yours import" }],
]);

const overview = `Usage: sidecall <command>

${[...commands].map(([name, { summary }]) => `  ${name.padEnd(13)}${summary}`).join("\n")}

Each command has --help. The exit code is 0 for success, 1 for a failure and 2 for a wrong command line.`;

const [name = "", ...args] = process.argv.slice(2);
const command = commands.get(name);
const help = command ? `Usage: ${command.help}` : overview;
// What follows `--` is another program's.
const ownArgs = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
try {
  if ([name, ...ownArgs].some((arg) => arg === "--help" || arg === "-h")) console.log(help);
  else if (command) await command.run(args);
  else throw new UsageError(name ? `Unknown command ${JSON.stringify(name)}.` : "Name a command.");
} catch (error) {
  const { message, code } = error as { message: string; code?: unknown };
  const isUsage = error instanceof UsageError || String(code).startsWith("ERR_PARSE_ARGS");
  console.error(`sidecall: ${message}${isUsage ? `\n\n${help}` : ""}`);
  process.exitCode = isUsage ? 2 : 1;
}
// A config may hold connections or timers of its own open.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
