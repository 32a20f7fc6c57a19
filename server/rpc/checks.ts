import { toBinary } from "@bufbuild/protobuf";
import { type Manifest, ManifestSchema } from "../../gen/ts/sidecall/v1/tool_pb.js";
import { excess, limits } from "../../sdk/contract/limits.js";
import { parseJson } from "../json.js";
import { InvalidValue } from "../refusal.js";

export function required(field: string, value: unknown): void {
  if (!value) throw new InvalidValue(`${field} is required`);
}

export function checkSize(field: string, text: string, maxBytes: number): void {
  const problem = excess(field, text, maxBytes);
  if (problem) throw new InvalidValue(problem);
}

/** For ids that clients make up. */
export function checkId(field: string, id = ""): void {
  if (!/^[ -~]{0,128}$/.test(id)) throw new InvalidValue(`${field} must be at most 128 printable ASCII characters`);
}

export function checkManifest(manifest: Manifest): void {
  const { length } = manifest.tools;
  if (length > limits.manifestTools) {
    throw new InvalidValue(`manifest has ${length} tools, over the limit of ${limits.manifestTools}`);
  }
  const bytes = toBinary(ManifestSchema, manifest).length;
  if (bytes > limits.manifestBytes) {
    throw new InvalidValue(`manifest is ${bytes} bytes, over the limit of ${limits.manifestBytes}`);
  }
  checkSize(
    "manifest.context",
    manifest.context.map(({ name, valueJson }) => name + valueJson).join(""),
    limits.contextBytes,
  );
  for (const { name, valueJson } of manifest.context) {
    required("manifest.context.name", name);
    parseJson(`the page context ${quoted(name)}`, valueJson);
  }
  for (const tool of manifest.tools) {
    required("manifest.tools.name", tool.name);
    checkSize("manifest.tools.unavailable_reason", tool.unavailableReason, limits.reasonBytes);
  }
}

/** Quotes a caller's value in an error, which may travel in a header. */
export function quoted(value: string): string {
  return JSON.stringify(value.slice(0, 80));
}
