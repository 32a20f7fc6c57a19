import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { bundleForBrowser } from "../bundle.mjs";
import { cache } from "../install.mjs";
import { format } from "../stats.mjs";

async function bundled(name) {
  const entry = new URL(`contenders/${name}.mjs`, import.meta.url);
  const files = await bundleForBrowser(entry, { external: ["react", "react-dom"], outdir: cache, write: false });
  return sizeOf(files.map((file) => file.contents));
}

function sizeOf(files) {
  const kb = (bytesOf) => files.reduce((sum, file) => sum + bytesOf(file).length, 0) / 1_000;
  return { gzipKb: kb((bytes) => gzipSync(bytes, { level: 9 })), minifiedKb: kb((bytes) => bytes) };
}

const shared = {
  isSteady: true,
  contenders: ["sidecall"],
  figure: "gzipKb",
  unit: "kB",
  detail: ({ minifiedKb }) => `${format(minifiedKb)} kB minified`,
};

export const sizeRows = [
  {
    ...shared,
    name: "size",
    title: "Whole overlay with Markdown and CSS, gzip, without React",
    workload: bundled,
    contenders: ["sidecall", "ai-sdk"],
    goal: { atMost: 59 },
    note: "The peer is useChat with react-markdown and remark-gfm, and has no UI. Ours counts its on-demand parts too.",
  },
  {
    ...shared,
    name: "size-light",
    title: "Headless client on the light stub, gzip",
    workload: () => bundled("sidecall-light"),
    goal: { atMost: 14 },
  },
  {
    ...shared,
    name: "size-embed",
    title: "Script-tag embed, with all that it needs, gzip",
    workload: () => sizeOf([readFileSync(new URL("../node_modules/sidecall/dist/embed.js", import.meta.url))]),
    goal: { atMost: 30 },
  },
];
