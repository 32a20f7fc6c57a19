import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { expect, test } from "vitest";

const gzipped = (bytes: Uint8Array) => gzipSync(bytes, { level: 9 }).length;

/** Bundles the built package as an app would, without React. */
async function bundled(contents: string) {
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    minify: true,
    format: "esm",
    external: ["react"],
    tsconfigRaw: {},
    metafile: true,
    write: false,
  });
  const inputs = Object.entries(Object.values(metafile.outputs)[0].inputs);
  const files = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([path]) => path);
  return { size: gzipped(outputFiles[0].contents), files: files.join("\n") };
}

const overlay = readFileSync("bench/size/contenders/sidecall.mjs", "utf8");

test("the embed is at most 30,000 bytes gzipped", () => {
  expect(gzipped(readFileSync("dist/embed.js"))).toBeLessThanOrEqual(30_000);
});

test("the headless light client is at most 14,000 bytes gzipped", async () => {
  expect((await bundled('export * from "sidecall/light"')).size).toBeLessThanOrEqual(14_000);
});

test("the React overlay is at most 59,000 bytes gzipped, and has Turkish only if it is imported", async () => {
  const { size, files } = await bundled(overlay);
  expect(size).toBeLessThanOrEqual(59_000);
  expect(files).toContain("connect-web");
  expect(files).not.toContain("turkish");
});

test("the React overlay on the light client has no connect-web and no protobuf runtime", async () => {
  const { files } = await bundled(`${overlay.replace("createChatOverlay,", "")} export * from "sidecall/light"`);
  expect(files).toContain("chat-overlay");
  expect(files).not.toMatch(/connect-web|@bufbuild/);
});
