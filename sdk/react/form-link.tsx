import type { ReactNode } from "react";
import { siteOf } from "../markdown/urls.js";
import { useStrings } from "./provider.js";
import { fill } from "./strings.js";

/** A page that a tool asks the person to visit: its whole address, with the host marked, and a link. */
export function FormLink({ url }: { url: string }): ReactNode {
  const strings = useStrings();
  const site = siteOf(url);
  if (!site) return null;
  const start = url.indexOf(`//${site}`) + 2;
  return (
    <>
      <div className="sc-url" dir="ltr">
        {url.slice(0, start)}
        <b>{site}</b>
        {url.slice(start + site.length)}
      </div>
      {site.includes("xn--") && <div className="sc-error">{strings.lookAlike}</div>}
      <a href={url} className="sc-button" target="_blank" rel="noopener noreferrer">
        {fill(strings.visit, site)}
      </a>
    </>
  );
}
