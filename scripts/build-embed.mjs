// Builds dist/embed.js from the source of the client and of the React components. test/embed holds it to its size.
import { writeFileSync } from "node:fs";
import { build } from "esbuild";
import { licencesOf } from "./licences.mjs";

const bundle = await build({
  entryPoints: { embed: "sdk/embed/main.ts" },
  outdir: "dist",
  bundle: true,
  minify: true,
  target: "es2022",
  metafile: true,
  alias: { react: "preact/compat", "react-dom": "preact/compat" },
  banner: { js: "/*! Sidecall. MIT: see embed.LICENSES.txt */" },
});

writeFileSync("dist/embed.LICENSES.txt", licencesOf(".", [bundle]));
