// Builds the script tag's two files. test/embed holds them to their sizes.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { licencesOf } from "./licences.mjs";

/** `options` are esbuild's. */
export async function buildEmbed(outdir, options) {
  const shared = {
    outdir,
    bundle: true,
    minify: true,
    target: "es2022",
    metafile: true,
    alias: { react: "preact/compat", "react-dom": "preact/compat" },
    banner: { js: "/*! Sidecall. MIT: see embed.LICENSES.txt */" },
    ...options,
  };
  const builds = await Promise.all([
    build({ ...shared, entryPoints: { embed: "sdk/embed/main.ts" }, format: "iife" }),
    build({ ...shared, entryPoints: { "embed-chat": "sdk/embed/chat.ts" }, format: "esm" }),
  ]);
  writeFileSync(join(outdir, "embed.LICENSES.txt"), licencesOf(".", builds));
}
