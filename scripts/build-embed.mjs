// Builds the script tag's files. test/embed holds them to their sizes.
import { readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { licencesOf } from "./licences.mjs";

/** Each module of these is a file of its own, which embed-chat.js loads from beside itself when it is needed. */
const optional = ["sdk/optional", "sdk/react/languages"].flatMap((folder) =>
  readdirSync(folder).flatMap((file) => (/^[a-z-]+\.ts$/.test(file) ? `${folder}/${file}` : [])),
);
const optionalBeside = {
  name: "optional-beside",
  setup: ({ onResolve }) =>
    onResolve({ filter: /\/(optional|languages)\// }, ({ kind, path }) =>
      kind === "dynamic-import" ? { path: `./embed-${basename(path)}`, external: true } : undefined,
    ),
};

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
    build({
      ...shared,
      entryPoints: {
        "embed-chat": "sdk/embed/chat.ts",
        ...Object.fromEntries(optional.map((path) => [`embed-${basename(path, ".ts")}`, path])),
      },
      format: "esm",
      plugins: [optionalBeside],
    }),
  ]);
  writeFileSync(join(outdir, "embed.LICENSES.txt"), licencesOf(".", builds));
}
