// The entry of dist/embed.js, which every page view loads.
import type { Embed } from "./api.js";
import { createEmbed } from "./embed.js";

const page = window as { Sidecall?: Embed };
const script = document.currentScript as HTMLScriptElement | null;

if (!script) console.error('Sidecall: load embed.js with a plain script tag, without type="module".');
// A tag manager, or a router that swaps the body, may run the tag again.
else if (!page.Sidecall?.registerTool) {
  page.Sidecall = createEmbed({ src: script.src, dataset: { ...script.dataset } });
  document.dispatchEvent(new Event("sidecall:ready", { bubbles: true }));
}
