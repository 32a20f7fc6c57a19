import { build } from "esbuild";
import { expect, test } from "vitest";

/** Every encoded descriptor starts with its file's path: two bytes of framing, then "sidecall/" in base64. */
const descriptor = /"C[\w+/]{2}zaWRlY2FsbC/;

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

test("the client without its stub bundles no descriptors and no protobuf runtime", async () => {
  expect(await protobufIn("sdk/client/overlay.ts")).toEqual({ hasDescriptors: false, runtimeFiles: [] });
});

test("the Connect stub bundles both", async () => {
  const { hasDescriptors, runtimeFiles } = await protobufIn("sdk/client/connect-stub.ts");
  expect(hasDescriptors).toBe(true);
  expect(runtimeFiles).not.toEqual([]);
});
