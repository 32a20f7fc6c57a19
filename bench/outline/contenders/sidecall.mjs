// The tools are not exported without a chat, so this reaches into the packed package.
import { controlsIn, scanPage } from "../../node_modules/sidecall/dist/sdk/page/scan.js";
import { createPageTools } from "../../node_modules/sidecall/dist/sdk/page/tools.js";

const tools = createPageTools({}, () => {});

/** All of the page, however many reads that takes. */
export function read(from = 0) {
  const { untrustedText, note } = tools.read({ from });
  const next = note?.match(/from: (\d+)/)?.[1];
  return next ? `${untrustedText}\n${read(Number(next))}` : untrustedText;
}

export const controls = () => controlsIn(scanPage({ popups: new Set() })).map(({ element }) => element);
