import { gzipSync } from "node:zlib";
import { bundleForBrowser } from "../bundle.mjs";
import { cache } from "../install.mjs";
import { format } from "../stats.mjs";

async function size(name) {
  const entry = new URL(`contenders/${name}.mjs`, import.meta.url);
  const files = await bundleForBrowser(entry, { external: ["react", "react-dom"], outdir: cache, write: false });
  const kb = (bytesOf) => files.reduce((sum, file) => sum + bytesOf(file.contents).length, 0) / 1_000;
  return { gzipKb: kb((bytes) => gzipSync(bytes, { level: 9 })), minifiedKb: kb((bytes) => bytes) };
}

export const sizeRows = [
  {
    name: "size",
    title: "Whole overlay with Markdown and CSS, gzip, without React",
    workload: size,
    isSteady: true,
    contenders: ["sidecall", "ai-sdk"],
    figure: "gzipKb",
    unit: "kB",
    goal: { atMost: 59 },
    detail: ({ minifiedKb }) => `${format(minifiedKb)} kB minified`,
    note: "The peer is useChat with react-markdown and remark-gfm, and has no UI.",
  },
];
