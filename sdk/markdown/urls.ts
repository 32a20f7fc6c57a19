// URLs are judged by the parser that browsers use, which sees through case, tabs and backslashes.
const RELATIVE_BASE = "http://relative.invalid";

/** Whether a link leaves the page's site, or undefined if it must not be a link at all. */
export function linkKind(url: string): "absolute" | "relative" | undefined {
  const resolved = parseUrl(url, RELATIVE_BASE);
  if (!url || !resolved || !/^(https?|mailto|tel):$/.test(resolved.protocol)) return undefined;
  return parseUrl(url) || resolved.origin !== RELATIVE_BASE ? "absolute" : "relative";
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
