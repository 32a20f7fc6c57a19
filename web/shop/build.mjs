// Builds the demo into dist/web/shop. Run it after tsc, since the page takes "sidecall" from dist as a user's would.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licencesOf } from "../../scripts/licences.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));

const shared = {
  absWorkingDir: root,
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
  legalComments: "eof",
  jsx: "automatic",
  // The repository's own tsconfig points "sidecall" at the source.
  tsconfigRaw: {},
};

const builds = await Promise.all([
  build({
    ...shared,
    entryPoints: ["web/shop/demo.ts"],
    outdir: "dist/web/shop",
    platform: "node",
    target: "node20",
    // Bundled with their optional peers, so that the demo runs where those are not installed.
    alias: {
      "sidecall/ag-ui": "./dist/server/interop/ag-ui/index.js",
      "sidecall/protobuf": "./dist/sdk/protobuf/index.js",
      "sidecall/services": "./dist/server/interop/services.js",
    },
    external: [
      "sidecall",
      "sidecall/*",
      // The server would not know a copy of its ToolError.
      "./dist/server/agents/agent.js",
      // Sidecall's own dependencies.
      "@bufbuild/protobuf",
      "@connectrpc/*",
    ],
  }),
  build({
    ...shared,
    entryPoints: ["index.html", "plain.html", "icon.svg", "main.tsx", "shop.css"].map(
      (file) => `web/shop/page/${file}`,
    ),
    outdir: "dist/web/shop/public",
    loader: { ".html": "copy", ".svg": "copy" },
  }),
]);

writeFileSync(join(root, "dist/web/shop/LICENSES.txt"), licencesOf(root, builds));
