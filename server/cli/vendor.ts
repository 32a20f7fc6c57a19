import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { UsageError } from "./usage-error.js";

const defaultFolder = "third_party/sidecall";

export const vendorHelp = `sidecall vendor [FOLDER]

Copies Sidecall's public .proto files and protovalidate's into FOLDER, which defaults to ${defaultFolder}, and writes a
buf.yaml if there is none. Commit them, so that buf can build any branch. Run it again after each upgrade.`;

/** Where each is in the package, and in the folder. */
const copies = {
  "proto/sidecall/v1": "proto/sidecall/v1",
  "proto/sidecall/admin": "proto/sidecall/admin",
  "dist/protovalidate": "protovalidate",
};

export async function vendor(args: string[]): Promise<void> {
  const [given = defaultFolder, ...rest] = parseArgs({ args, allowPositionals: true }).positionals;
  const folder = relative(".", given).replaceAll(sep, "/");
  if (rest.length > 0 || /^(\.\.|proto|$)(\/|$)/.test(folder)) {
    throw new UsageError("Give one folder inside this one, apart from your own protos.");
  }
  for (const [from, to] of Object.entries(copies)) {
    cpSync(fileURLToPath(new URL(`../../../${from}`, import.meta.url)), join(folder, to), { recursive: true });
  }
  console.log(`Copied the protos to ${folder}. Commit them.`);

  const path = (name: string): string => posix.join(folder, name);
  const modules = `  - path: ${path("proto")}
    lint: { ignore: [${path("proto")}] }
  # Leave this out if you have buf.build/bufbuild/protovalidate in \`deps\`, or a copy of your own.
  - path: ${path("protovalidate")}
    lint: { ignore: [${path("protovalidate")}] }
    breaking: { ignore: [${path("protovalidate")}] }
`;
  if (!existsSync("buf.yaml")) {
    writeFileSync("buf.yaml", `version: v2\nmodules:\n  - path: proto\n${modules}`);
    console.log("Wrote buf.yaml, which expects your own .proto files in proto/.");
  } else if (!readFileSync("buf.yaml", "utf8").includes(path("proto"))) {
    console.log(`Add these to \`modules\` in buf.yaml, in place of any under node_modules/sidecall:\n\n${modules}`);
  }
}
