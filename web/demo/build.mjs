// Builds the demos into dist/web. Run it after tsc, since the pages take "sidecall" from dist as a user's would.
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

await Promise.all([
  buildApp("shop", ["index.html", "plain.html", "icon.svg", "main.tsx", "shop.css"]),
  buildApp("desk", ["index.html", "icon.svg", "main.tsx", "desk.css"]),
]);

async function buildApp(app, pageFiles) {
  const builds = await Promise.all([buildServer(app), buildPage(app, pageFiles)]);
  writeFileSync(join(root, `dist/web/${app}/LICENSES.txt`), licencesOf(root, builds));
}

function buildServer(app) {
  return build({
    ...shared,
    entryPoints: [`web/${app}/demo.ts`],
    outdir: `dist/web/${app}`,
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
      "better-sqlite3",
    ],
  });
}

function buildPage(app, files) {
  return build({
    ...shared,
    entryPoints: files.map((file) => `web/${app}/page/${file}`),
    outdir: `dist/web/${app}/public`,
    loader: { ".html": "copy", ".svg": "copy" },
  });
}
