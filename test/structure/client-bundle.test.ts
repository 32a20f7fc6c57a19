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
