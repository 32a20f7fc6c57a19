// The numbers that stand in a text: citations and footnotes.
import { createContext, type MouseEvent, type ReactNode, useContext } from "react";
import { linkKind, siteOf } from "../markdown/urls.js";
import type { CitingMessage } from "./citations.js";
import { SafeLink } from "./link.js";
import { useStrings } from "./provider.js";
import { fill } from "./strings.js";

export const SourcesContext = /* @__PURE__ */ createContext<CitingMessage["sources"]>(undefined);

/** Nothing, if the model has made the label up. */
export function Citation({ label, inLink }: { label: string; inLink?: boolean }): ReactNode {
  const source = useContext(SourcesContext)?.get(label);
  const strings = useStrings();
  if (!source) return null;
  const { url, number } = source;
  const title = `${fill(strings.source, String(number))}: ${[source.title, siteOf(url)].filter(Boolean).join(", ") || url}`;
  const isLink = !inLink && linkKind(url);
  return (
    <span className="sc-cite" title={isLink ? undefined : title}>
      {isLink ? (
        <SafeLink url={url} title={title}>
          {number}
        </SafeLink>
      ) : (
        number
      )}
    </span>
  );
}

/** A button, since a link to "#note" would change the page's address, and finds nothing in a shadow root. */
export function FootnoteMark({ number = 0 }: { number?: number }): ReactNode {
  const strings = useStrings();
  const showNote = ({ currentTarget }: MouseEvent) =>
    currentTarget.closest(".sc-markdown")?.querySelector<HTMLElement>(`.sc-footnote[start="${number}"]`)?.focus();
  return (
    <button type="button" className="sc-mark" aria-label={fill(strings.footnote, String(number))} onClick={showNote}>
      {number}
    </button>
  );
}
