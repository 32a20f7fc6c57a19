import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { format } from "../stats.mjs";
import { appSizes, sizeOf } from "./measure.mjs";

const sizesOf = (name) => appSizes(fileURLToPath(new URL(`contenders/${name}.mjs`, import.meta.url)));
const embedSize = (name) => sizeOf([readFileSync(new URL(`../node_modules/sidecall/dist/${name}`, import.meta.url))]);

const shared = {
  isSteady: true,
  contenders: ["sidecall"],
  figure: "gzipKb",
  unit: "kB",
  detail: ({ minifiedKb }) => `${format(minifiedKb)} kB minified`,
};

const againstPeer = {
  ...shared,
  contenders: ["sidecall", "ai-sdk"],
  note: "The peer is useChat with react-markdown and remark-gfm, and has no UI.",
};

export const sizeRows = [
  {
    ...againstPeer,
    name: "size",
    title: "What a React app loads before the chat opens, gzip, without React",
    workload: async (name) => (await sizesOf(name)).closed,
    goal: { atMost: 54 },
  },
  {
    ...againstPeer,
    name: "size-open",
    title: "The same with the chat open, gzip",
    workload: async (name) => (await sizesOf(name)).open,
    goal: { atMost: 100 },
  },
  {
    ...shared,
    name: "size-embed",
    title: "embed.js, which every page view loads, gzip",
    workload: () => embedSize("embed.js"),
    goal: { atMost: 20 },
  },
  {
    ...shared,
    name: "size-chat",
    title: "What opening the embed adds, gzip",
    workload: () => embedSize("embed-chat.js"),
    goal: { atMost: 50 },
  },
];
