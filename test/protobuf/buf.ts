import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { create, fromBinary } from "@bufbuild/protobuf";
import { CodeGeneratorRequestSchema, FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { printValidateProto } from "../../scripts/print-validate-proto.mjs";
import { plugin } from "../../sdk/codegen/plugin.js";
import { writeFiles } from "../write-files.js";

const sampleFolder = "test/protobuf/proto/sample/v1";

export const samples = Object.fromEntries(
  readdirSync(sampleFolder).map((name) => [`sample/v1/${name}`, readFileSync(join(sampleFolder, name), "utf8")]),
);

/** The part of googleapis' option that a compiler needs. */
export function fieldBehaviorProto(packed = false) {
  const names = "OPTIONAL REQUIRED OUTPUT_ONLY INPUT_ONLY IMMUTABLE UNORDERED_LIST NON_EMPTY_DEFAULT IDENTIFIER";
  const values = ["NONE", ...names.split(" ")].map((name, number) => `${name} = ${number};`).join(" ");
  return {
    "google/api/field_behavior.proto": `syntax = "proto3"; package google.api; import "google/protobuf/descriptor.proto";
      extend google.protobuf.FieldOptions { repeated FieldBehavior field_behavior = 1052 [packed = ${packed}]; }
      enum FieldBehavior { ${values} }`,
  };
}

/** One file with the usual imports. */
export function protoWith(body) {
  const imports = ["buf/validate/validate", "google/protobuf/wrappers", "sidecall/v1/options"];
  return {
    "app.proto": `syntax = "proto3"; package app; ${imports.map((path) => `import "${path}.proto";`).join("")}\n${body}`,
  };
}

/** Compiles these files with the real buf. */
export function buildImage(files) {
  const folder = mkdtempSync(join(tmpdir(), "sidecall-proto-"));
  try {
    cpSync("proto/sidecall/v1", join(folder, "sidecall/v1"), { recursive: true });
    writeFiles(folder, { "buf/validate/validate.proto": printValidateProto(), ...files });
    return execFileSync(resolve("node_modules/.bin/buf"), ["build", "-o", "-"], { cwd: folder, maxBuffer: 1e8 });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** What the plugin writes for these files, by name. */
export function generate(files, parameter = "target=ts,import_extension=js") {
  const protoFile = fromBinary(FileDescriptorSetSchema, buildImage(files)).file;
  const fileToGenerate = protoFile.map(({ name }) => name).filter((name) => !name.startsWith("google/"));
  const { file } = plugin.run(create(CodeGeneratorRequestSchema, { fileToGenerate, protoFile, parameter }));
  return Object.fromEntries(file.map(({ name, content }) => [name, content]));
}

/** Inside the checkout, where "sidecall" means the source. The caller removes it. */
export function writeGenerated(files, parameter) {
  mkdirSync(".cache", { recursive: true });
  const folder = resolve(mkdtempSync(".cache/generated-"));
  writeFiles(folder, generate(files, parameter));
  return folder;
}

export async function importGenerated(files, module, parameter) {
  const folder = writeGenerated(files, parameter);
  try {
    return await import(join(folder, module));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
