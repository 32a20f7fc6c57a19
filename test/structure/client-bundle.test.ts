import { build } from "esbuild";
import { expect, test } from "vitest";

/** Every descriptor starts with its file's path: two bytes of framing, then "sidecall/", in base64 or as it is. */
const descriptor = /"C[\w+/]{2}zaWRlY2FsbC|sidecall\/v1\/\w+\.proto/;

async function protobufIn(entryPoint: string) {
  const { metafile, outputFiles } = await build({
    entryPoints: [entryPoint],
    bundle: true,
    format: "esm",
    minify: true,
    metafile: true,
    write: false,
  });
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs));
  return {
    hasDescriptors: descriptor.test(outputFiles[0].text),
    runtimeFiles: inputs
      .filter(([path, { bytesInOutput }]) => bytesInOutput > 0 && path.includes("@bufbuild/protobuf"))
      .map(([path]) => path),
  };
}

test("the client on the light stub bundles no descriptors and no protobuf runtime", async () => {
  expect(await protobufIn("sdk/light/index.ts")).toEqual({ hasDescriptors: false, runtimeFiles: [] });
});

test("the generated client bundles both", async () => {
  const { hasDescriptors, runtimeFiles } = await protobufIn("sdk/client/connect-link.ts");
  expect(hasDescriptors).toBe(true);
  expect(runtimeFiles).not.toEqual([]);
});

test.for([
  ["ChatOverlay", false],
  ["usePageControl", true],
])("an app that imports %s loads none of page control's chunk up front", async ([name, hasChunk]) => {
  const { metafile } = await build({
    stdin: { contents: `export { ${name} } from "./sdk/react/index.js"`, resolveDir: "." },
    ...{ bundle: true, format: "esm", splitting: true, outdir: "unused", metafile: true, write: false },
  });
  const outputs = Object.entries(metafile.outputs);
  const reached = (kinds: string[], paths = new Set(["unused/stdin.js"])) => {
    for (const path of paths)
      for (const each of metafile.outputs[path].imports) if (kinds.includes(each.kind)) paths.add(each.path);
    return outputs.some(([path, { inputs }]) => paths.has(path) && inputs["sdk/page/scan.ts"]?.bytesInOutput > 0);
  };
  expect([reached(["import-statement"]), reached(["import-statement", "dynamic-import"])]).toEqual([false, hasChunk]);
});

test("an app loads no language up front but the one that it imports", async () => {
  const { metafile } = await build({
    stdin: { contents: 'export { ChatOverlayProvider, german } from "./sdk/react/index.js"', resolveDir: "." },
    ...{ bundle: true, format: "esm", splitting: true, outdir: "unused", metafile: true, write: false },
  });
  const paths = new Set(["unused/stdin.js"]);
  for (const path of paths)
    for (const each of metafile.outputs[path].imports) if (each.kind === "import-statement") paths.add(each.path);
  const inputs = [...paths].flatMap((path) => Object.keys(metafile.outputs[path].inputs));
  expect(inputs.filter((path) => path.includes("/languages/"))).toEqual(["sdk/react/languages/german.ts"]);
});
