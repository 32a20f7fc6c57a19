// Builds dist/embed.js from the source of the client and of the React components. test/embed holds it to its size.
import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";
import { licencesOf } from "./licences.mjs";
import { onlyBasicParts, onlyFieldsIn, shrink } from "./shrink-embed.mjs";

// Gzip looks back only 32 kB, so modules that share words go next to each other.
const order = [
  "markdown/parse.ts",
  "client/partial-json.ts",
  "light/stub.ts",
  "embed/clients.ts",
  "react/css.ts",
  "embed/host.ts",
  "react/turkish.ts",
  "embed/main.ts",
];
const keepOrder = {
  name: "keep-order",
  setup: (bundler) =>
    bundler.onResolve({ filter: /\.ts$/ }, ({ path }) =>
      order.includes(path) ? { path: resolve("sdk", path), sideEffects: true } : undefined,
    ),
};

function bundle(plugin) {
  return build({
    stdin: { contents: order.map((file) => `import "${file}";`).join(""), resolveDir: "." },
    bundle: true,
    minify: true,
    target: "es2022",
    write: false,
    metafile: true,
    alias: { react: "./sdk/embed/react.ts" },
    // Calls to createElement are shorter than the automatic runtime's.
    inject: ["./sdk/embed/react.ts"],
    tsconfigRaw: { compilerOptions: { jsx: "react", jsxFactory: "createElement", jsxFragmentFactory: "Fragment" } },
    plugins: [keepOrder, onlyBasicParts, plugin],
  });
}

// The first bundle has empty tables, and shows which fields the rest of the code names.
const bare = await bundle(onlyFieldsIn(""));
const whole = await bundle(onlyFieldsIn(bare.outputFiles[0].text));
const notice = "/*! Sidecall, with Preact and zustand. MIT: see embed.LICENSES.txt */";

mkdirSync("dist", { recursive: true });
writeFileSync("dist/embed.js", await shrink(whole.outputFiles[0].text, notice));
writeFileSync("dist/embed.LICENSES.txt", licencesOf(".", [whole]));
