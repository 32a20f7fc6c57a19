// Builds the console into dist/web/console. Run it after tsc, since it takes "sidecall" from dist as a user's app would.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { licencesOf } from "../../scripts/licences.mjs";

const root = fileURLToPath(new URL("../..", import.meta.url));

const built = await build({
  absWorkingDir: root,
  entryPoints: ["index.html", "main.tsx", "console.css"].map((file) => `web/console/${file}`),
  outdir: "dist/web/console",
  loader: { ".html": "copy" },
  bundle: true,
  format: "esm",
  minify: true,
  metafile: true,
  jsx: "automatic",
  tsconfigRaw: {},
});

writeFileSync(join(root, "dist/web/console/LICENSES.txt"), licencesOf(root, [built]));
