import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { UsageError } from "./usage-error.js";

export const breakingHelp = `sidecall breaking --against BASELINE [IMAGE]

  Lists the changes to .proto tools and widgets that \`buf breaking\` cannot see, and exits with 1 if there are any.
  Both files come from \`buf build -o FILE.binpb\`. With no IMAGE, it is read from standard input.`;

export async function breaking(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options: { against: { type: "string" } }, allowPositionals: true });
  if (!values.against) throw new UsageError("--against is required.");
  if (positionals.length > 1 || (positionals.length === 0 && process.stdin.isTTY))
    throw new UsageError("Give one image.");
  // Loaded here, so that the other commands run without this optional peer.
  const { breakingChanges, contractsIn } = await import("../../sdk/protobuf/breaking.js").catch((cause) => {
    if (cause.code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new Error("This command needs @bufbuild/protovalidate. Run: npm install @bufbuild/protovalidate", { cause });
  });
  const before = contractsIn(await filesIn(values.against));
  const count = before.tools.length + before.widgets.length;
  // Otherwise a wrong baseline would pass for ever.
  if (count === 0) throw new Error(`${values.against} has no tools or widgets, so there is nothing to compare with.`);
  const changes = breakingChanges(before, contractsIn(await filesIn(positionals[0])));
  console.log(changes.join("\n") || `No breaking change to ${count} tools and widgets.`);
  if (changes.length > 0) process.exitCode = 1;
}

async function filesIn(path: string | undefined) {
  try {
    const bytes = await (path === undefined ? buffer(process.stdin) : readFile(path));
    const set = fromBinary(FileDescriptorSetSchema, bytes);
    if (set.file.length === 0) throw new Error("it is empty");
    return [...createFileRegistry(set).files];
  } catch (cause) {
    const problem = `${path ?? "Standard input"} is not a binary buf image with its imports (${(cause as Error).message})`;
    throw new Error(`${problem}. Make one with \`buf build -o FILE.binpb\`.`, { cause });
  }
}
