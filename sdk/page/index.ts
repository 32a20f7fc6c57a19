// All of page control that an app loads up front. The tools are offered at once, and their code comes with the first run.
import type { ChatState, ToolCallItem } from "../client/state.js";
import type { ChatOverlayClient } from "../client/types.js";
import { defineTool } from "../contract/tool.js";
import type { PageControl, Verb } from "./control.js";
import type { PageControlOptions } from "./types.js";
import { englishPage } from "./words.js";

const verbs = ["read", "point", "click", "fill", "navigate"] as const;

export type { PageControlOptions };

/**
 * Lets an agent that has `pageControl()` read and use this page. Gives the function that stops that.
 *
 * @example
 * const release = controlPage(overlay, { within: "main" });
 */
export function controlPage(overlay: ChatOverlayClient, options: PageControlOptions = {}): () => void {
  const ending = new AbortController();
  let loading: Promise<PageControl> | undefined;
  let control: PageControl | undefined;

  function start(): Promise<PageControl> {
    loading ??= import("../optional/page.js").then(
      ({ startPageControl }) => (control = startPageControl(overlay, options, ending.signal)),
      (cause) => {
        loading = undefined;
        throw new Error("Page control could not be loaded, so nothing was done.", { cause });
      },
    );
    return loading;
  }

  function preload({ run }: ChatState, before: ChatState): void {
    if (run !== before.run && (run === "running" || run === "waiting")) start().catch(console.error);
  }

  /** The element's name comes from the page, so the model cannot pass one thing off as another. */
  function describe(verb: Verb, { input, result, status }: ToolCallItem): string | undefined {
    const words = options.strings ?? englishPage;
    if (verb === "read" || status === "preparing") return undefined;
    if (verb === "navigate") return words.navigate.replace("{}", () => String(input.url));
    const known = control?.references.get(String(input.ref));
    const name = known?.name || known?.role || Object(result).untrustedName;
    if (typeof name !== "string" || !name) return status === "awaiting-approval" ? words.missing : undefined;
    const submitting = { point: words.point, click: words.submit, fill: words.fillAndSubmit };
    const sentence = input.submit || (verb === "click" && known?.submits) ? submitting[verb] : words[verb];
    const value = verb === "fill" && status === "awaiting-approval" ? `: “${input.value}”` : "";
    return sentence.replace("{}", () => name) + value + (verb === "click" && known?.item ? ` (${known.item})` : "");
  }

  const stops = verbs.map((verb) =>
    overlay.tools.register(
      defineTool({ name: `page.${verb}`, description: "" }),
      async (input, context) => (await start()).run(verb, input, context),
      { describe: (item) => describe(verb, item) },
    ),
  );
  stops.push(overlay.getStore().subscribe(preload), () => ending.abort());
  return () => {
    for (const stop of stops) stop();
  };
}
