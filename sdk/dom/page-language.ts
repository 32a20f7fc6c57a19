/** A language tag in its usual form. Undefined for anything else, on which dates and numbers would throw. */
export function validLocale(tag: unknown): string | undefined {
  try {
    return Intl.getCanonicalLocales(tag as string)[0];
  } catch {
    return undefined;
  }
}

/** The page's `lang`. If that names no region, and the browser is in the same language, the browser's own tag. */
export function pageLocale(): string | undefined {
  // Many templates write "pt_BR".
  const page = validLocale(globalThis.document?.documentElement.lang.replace("_", "-") || "en");
  const browser = validLocale(globalThis.navigator?.language);
  return browser?.startsWith(`${page}-`) ? browser : page;
}

/** A single-page app changes its `lang` when the user picks another language. Gives the function that stops listening. */
export function onPageLocale(listener: () => void): () => void {
  const observer = new MutationObserver(listener);
  observer.observe(document.documentElement, { attributeFilter: ["lang"] });
  return () => observer.disconnect();
}
