import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { splitFiles, splitting } from "./split.js";

const gzipped = (bytes: Uint8Array) => gzipSync(bytes, { level: 9 }).length;

/** Bundles the built package as an app would, without React. Each file is compressed by itself, as it is served. */
async function bundled(contents: string) {
  const result = await build({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    minify: true,
    format: "esm",
    external: ["react"],
    tsconfigRaw: {},
    outdir: "unwritten",
    ...splitting,
  });
  const { atOnce, onDemand } = splitFiles(result, (entry) => entry === "<stdin>");
  const sizeOf = (files) => files.reduce((sum, file) => sum + gzipped(file.contents), 0);
  const inputs = Object.values(result.metafile.outputs).flatMap((output) => Object.entries(output.inputs));
  const files = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([path]) => path);
  return { size: sizeOf(atOnce), onDemandSize: sizeOf(onDemand), files: files.join("\n") };
}

const overlay = readFileSync("bench/size/contenders/sidecall.mjs", "utf8");

test("the embed is at most 60,000 bytes gzipped", () => {
  expect(gzipped(readFileSync("dist/embed.js"))).toBeLessThanOrEqual(60_000);
});

test("the headless light client is at most 14,000 bytes gzipped", async () => {
  expect((await bundled('export * from "sidecall/light"')).size).toBeLessThanOrEqual(14_000);
});

test("the React overlay is at most 59,000 bytes gzipped, even with all that it loads on demand", async () => {
  const { size, onDemandSize } = await bundled(overlay);
  expect(onDemandSize).toBeGreaterThan(0);
  expect(size + onDemandSize).toBeLessThanOrEqual(59_000);
});

test("the React overlay has no connect-web and no protobuf runtime, and Turkish only if it is imported", async () => {
  const { files } = await bundled(overlay);
  expect(files).toContain("proto-binary");
  expect(files).not.toMatch(/connect-web|@bufbuild|turkish/);
});
