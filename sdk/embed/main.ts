// The entry of dist/embed.js, which every page view loads.
import type { Embed } from "./api.js";
import { createEmbed } from "./embed.js";
import type { ChatImporter } from "./loader.js";
import type { Settings } from "./settings.js";

const page = window as { Sidecall?: Embed };
const script = document.currentScript as HTMLScriptElement | null;

if (!script) console.error('Sidecall: load embed.js with a plain script tag, without type="module".');
// A tag manager, or a router that swaps the body, may run the tag again.
else if (!page.Sidecall?.registerTool) {
  page.Sidecall = createEmbed({ src: script.src, dataset: { ...script.dataset } }, importChat).embed;
  document.dispatchEvent(new Event("sidecall:ready", { bubbles: true }));
}

/**
 * Looks beside embed.js, which may be a copy on a CDN, and then on the server. Unlike a script element, `import()` needs
 * no Trusted Types policy, and it inherits the tag's nonce.
 */
function importChat({ folder, basePrefix }: Settings, failures: number): ReturnType<ChatImporter> {
  // A page remembers that an import has failed, and would not ask for the same URL again.
  const file = `/embed-chat.js${failures ? `?retry=${failures}` : ""}`;
  return import(folder + file).catch((error) =>
    folder === basePrefix ? Promise.reject(error) : import(basePrefix + file),
  );
}
