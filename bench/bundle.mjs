import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** Bundles a module as an app's production build would. Gives the files: JavaScript, and CSS if any. */
export async function bundleForBrowser(entry, options) {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(entry)],
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    define: { "process.env.NODE_ENV": '"production"' },
    // With the root's tsconfig, "sidecall" would be the source instead of the packed package.
    tsconfigRaw: {},
    ...options,
  });
  return outputFiles;
}
