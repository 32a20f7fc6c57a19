// Builds the demo into dist/web/shop. Run it after tsc, since the page takes "sidecall" from dist as a user's would.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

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
    // The last two are Sidecall's own dependencies.
    external: ["sidecall", "sidecall/*", "@bufbuild/*", "@connectrpc/*"],
  }),
  build({
    ...shared,
    entryPoints: ["index.html", "icon.svg", "main.tsx", "shop.css"].map((file) => `web/shop/page/${file}`),
    outdir: "dist/web/shop/public",
    loader: { ".html": "copy", ".svg": "copy" },
  }),
]);

// Most packages have no licence comment in their code, so their licence files go along too.
const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
writeFileSync(join(root, "dist/web/shop/LICENSES.txt"), [...packages].sort().map(licenceOf).join("\n\n"));

function licenceOf(folder) {
  const read = (file) => readFileSync(join(root, folder, file), "utf8");
  const { name, version, license } = JSON.parse(read("package.json"));
  const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`== ${name} ${version} (${license})`, ...files.map(read)].join("\n\n");
}
