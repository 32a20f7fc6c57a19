import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

export const gzipSize = (bytes) => gzipSync(bytes, { level: 9 }).length;

/** Each file is compressed by itself, as it is served. */
export function sizeOf(files) {
  const kb = (measure) => files.reduce((sum, bytes) => sum + measure(bytes), 0) / 1_000;
  return { gzipKb: kb(gzipSize), minifiedKb: kb((bytes) => bytes.length) };
}

/**
 * Bundles a React app, without React. Gives the size of what it loads at once, and of that with the panel. Whatever the
 * panel in its turn loads on demand is in neither.
 */
export async function appSizes(entry, options) {
  const { outputFiles, metafile } = await build({
    entryPoints: { app: entry },
    bundle: true,
    minify: true,
    splitting: true,
    format: "esm",
    external: ["react", "react-dom"],
    define: { "process.env.NODE_ENV": '"production"' },
    // With the root's tsconfig, "sidecall" would be the source instead of the built package.
    tsconfigRaw: {},
    outdir: "unwritten",
    metafile: true,
    write: false,
    ...options,
  });
  function sizeFrom(roots) {
    const needed = new Set(Object.keys(metafile.outputs).filter((path) => roots.test(basename(path))));
    for (const path of needed) {
      for (const each of metafile.outputs[path].imports) {
        if (each.kind === "import-statement" && !each.external) needed.add(each.path);
      }
    }
    const names = [...needed].map((path) => basename(path));
    return sizeOf(outputFiles.filter(({ path }) => names.includes(basename(path))).map(({ contents }) => contents));
  }
  return { closed: sizeFrom(/^app\./), open: sizeFrom(/^(app\.|whole-panel-)/) };
}
