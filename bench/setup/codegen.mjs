import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { root, withFolder } from "../install.mjs";
import { nowMs } from "../meters.mjs";
import { prose } from "../prose.mjs";

const packed = fileURLToPath(new URL("../node_modules/sidecall", import.meta.url));
const plugins = {
  sidecall: join(packed, "dist/sdk/codegen/main.js"),
  floor: join(root, "node_modules/.bin/protoc-gen-es"),
};

/** Each tool has a request and a response, and each request holds an earlier one. */
function protoWith(messageCount) {
  const tools = Array.from({ length: messageCount / 2 }, (_, index) => index);
  const method = (n) => `// ${prose(80, n)}
    rpc Tool${n}(Request${n}) returns (Response${n}) { option (sidecall.v1.tool) = {name: "tool_${n}"}; }`;
  const messages = (n) => `message Request${n} {
      // ${prose(60, n)}
      string sku = 1 [(buf.validate.field).string.min_len = 1];
      optional int32 quantity = 2;
      map<string, string> labels = 3;
      repeated Request${n >> 2} related = 4;
    }
    message Response${n} { int64 total = 1; }`;
  return `syntax = "proto3"; package bench.v1;
    import "buf/validate/validate.proto"; import "sidecall/v1/options.proto";
    service BenchService {\n${tools.map(method).join("\n")}\n}
    ${tools.map(messages).join("\n")}`;
}

export function timeGenerating(name, messageCount) {
  return withFolder(async (cwd) => {
    for (const source of ["proto", "dist/protovalidate"]) cpSync(join(packed, source), cwd, { recursive: true });
    writeFileSync(join(cwd, "bench.proto"), protoWith(messageCount));
    const template = {
      version: "v2",
      plugins: [{ local: [process.execPath, plugins[name]], out: "gen", opt: "target=ts" }],
    };
    const start = nowMs();
    execFileSync(
      join(root, "node_modules/.bin/buf"),
      ["generate", "--path", "bench.proto", "--template", JSON.stringify(template)],
      { cwd },
    );
    const ms = nowMs() - start;
    const [file] = readdirSync(join(cwd, "gen"));
    assert.match(readFileSync(join(cwd, "gen", file), "utf8"), new RegExp(`Response${messageCount / 2 - 1}`));
    return ms;
  });
}
