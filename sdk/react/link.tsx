import type { ReactNode } from "react";
import { linkKind } from "../markdown/urls.js";
import type { LinkProps } from "./parts.js";
import { usePart } from "./use-part.js";

/** A link that a model or a tool wrote. Only its children, if the URL is not one that a link may have. */
export function SafeLink({ url, ...rest }: Omit<LinkProps, "href"> & { url: string }): ReactNode {
  const Link = usePart("Link", PlainLink);
  const kind = linkKind(url);
  if (kind === "relative") return <Link href={url} {...rest} />;
  return kind ? <a href={url} {...rest} target="_blank" rel="noopener noreferrer" /> : rest.children;
}

function PlainLink(props: LinkProps): ReactNode {
  return <a {...props} />;
}
