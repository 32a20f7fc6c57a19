// Builds dist/. Run it with `npm run build`, which puts tsc and buf on PATH. It is a script so that Windows can run it too.
import { execSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { buildEmbed } from "./build-embed.mjs";
import { printValidateProto } from "./print-validate-proto.mjs";

const { bin } = JSON.parse(readFileSync("package.json", "utf8"));

// Otherwise the output of a deleted source file would still be published.
rmSync("dist", { recursive: true, force: true });
execSync("tsc -p tsconfig.build.json", { stdio: "inherit" });
await buildEmbed("dist");
// Preact is no dependency, so sidecall/element loads the script tag's own bundle, and the modules that import Preact go.
for (const path of readdirSync("dist/sdk/embed").map((name) => `dist/sdk/embed/${name}`)) {
  if (/from "p?react["/]/.test(readFileSync(path, "utf8"))) rmSync(path);
}
writeFileSync("dist/sdk/embed/chat.js", 'export { start } from "../../embed-chat.js";\n');
await import("../web/demo/build.mjs");
await import("../web/console/build.mjs");
// The manual's index, in the place where coding assistants look for one.
writeFileSync("llms.txt", readFileSync("docs/README.md", "utf8").replaceAll("](", "](docs/"));
cpSync("server/conformance/cases", "dist/server/conformance/cases", { recursive: true });
for (const path of Object.values(bin)) chmodSync(path, 0o755);
mkdirSync("dist/protovalidate/buf/validate", { recursive: true });
writeFileSync("dist/protovalidate/buf/validate/validate.proto", printValidateProto());
// Users vendor it, where their own `buf format --exit-code` reads it.
execSync("buf format --write dist/protovalidate", { stdio: "inherit" });
