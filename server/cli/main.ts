#!/usr/bin/env node
import { breaking, breakingHelp } from "./breaking.js";
import { demo, demoHelp } from "./demo.js";
import { UsageError } from "./usage-error.js";

const help = `Usage: sidecall <command>

Commands:
  demo        Serve the demo shop
  breaking    Check .proto tools and widgets against a baseline

${demoHelp}

${breakingHelp}`;

const [command, ...args] = process.argv.slice(2);
try {
  if ([command, ...args].some((arg) => arg === "--help" || arg === "-h")) console.log(help);
  else if (command === "demo") await demo(args);
  else if (command === "breaking") await breaking(args);
  else throw new UsageError(command ? `Unknown command ${JSON.stringify(command)}.` : "Name a command.");
} catch (error) {
  const { message, code } = error as NodeJS.ErrnoException;
  const isUsage = error instanceof UsageError || code?.startsWith("ERR_PARSE_ARGS");
  console.error(`sidecall: ${message}${isUsage ? `\n\n${help}` : ""}`);
  process.exitCode = isUsage ? 2 : 1;
}
