// URLs are judged by the parser that browsers use, which sees through case, tabs and backslashes.
// One that is relative takes the host of each base, whichever host it may name itself.
const BASES = ["http://one.invalid", "http://two.invalid"];

/** Whether a link leaves the page's site, or undefined if it must not be a link at all. */
export function linkKind(url: string): "absolute" | "relative" | undefined {
  const resolved = parseUrl(url, BASES[0]);
  if (!url || !resolved || !/^(https?|mailto|tel):$/.test(resolved.protocol)) return undefined;
  if (parseUrl(url) || BASES.some((base) => parseUrl(url, base)?.origin !== base)) return "absolute";
  // A router that tidies "/.//host" would leave the site.
  return resolved.pathname.startsWith("//") ? undefined : "relative";
}

/** The host that an absolute link leads to. */
export function siteOf(url: string): string | undefined {
  return linkKind(url) === "absolute" ? parseUrl(url, BASES[0])?.host : undefined;
}

/** The address to load an image from, if its origin is allowed. Loading one tells that origin the whole URL. */
export function imageSource(url: string, origins: readonly string[]): string | undefined {
  const image = parseUrl(url);
  if (!image || !/^https?:$/.test(image.protocol)) return undefined;
  return origins.some((origin) => parseUrl(origin)?.origin === image.origin) ? image.href : undefined;
}

function parseUrl(url: string, base?: string): URL | undefined {
  try {
    return new URL(url, base);
  } catch {
    return undefined;
  }
}
