export type Layout = "popup" | "sidebar" | "inline" | "page";

/** Such a chat is part of the page: it has no bubble, and is always open. */
export function isInPage(layout: Layout | undefined): boolean {
  return layout === "inline" || layout === "page";
}
