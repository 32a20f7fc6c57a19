// Writes the API's reference page and OpenAPI file from the protos, into the folder that is given, or docs/.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { markdownOf } from "./markdown.mjs";
import { openApiOf } from "./openapi.mjs";

const packages = ["sidecall.v1", "sidecall.admin.v1"];

const [folder = "docs"] = process.argv.slice(2);
const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const image = execFileSync("node_modules/.bin/buf", ["build", "--output", "-"], { maxBuffer: Infinity });
const all = [...createFileRegistry(fromBinary(FileDescriptorSetSchema, image)).files];
const files = packages.flatMap((name) => all.filter(({ proto }) => proto.package === name));

writeFileSync(join(folder, "reference.md"), markdownOf(files));
writeFileSync(join(folder, "openapi.json"), `${JSON.stringify(openApiOf(files, version), null, 2)}\n`);
