import { useSyncExternalStore } from "react";

// All of a page's state is in the URL's fragment, so that it can be linked to and never reaches a server's log.

export interface Route {
  page: string;
  query: Record<string, string | undefined>;
}

function onHashChange(listener: () => void): () => void {
  window.addEventListener("hashchange", listener);
  return () => window.removeEventListener("hashchange", listener);
}

function routeOf(hash: string): Route {
  const [page, query] = hash.slice(1).split(/\?(.*)/);
  const given = [...new URLSearchParams(query)].filter(([, value]) => value);
  return { page: page || "sessions", query: Object.fromEntries(given) };
}

export function useRoute(): Route {
  return routeOf(useSyncExternalStore(onHashChange, () => location.hash));
}

export function hrefOf(page: string, query: Route["query"] = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length > 0 ? `#${page}?${new URLSearchParams(given)}` : `#${page}`;
}

export function go(page: string, query: Route["query"]): void {
  location.hash = hrefOf(page, query);
}

/** Changes some filters of the page that shows, and starts its list from the top. */
export function amend(changed: Route["query"], { replace = false } = {}): void {
  const { page, query } = routeOf(location.hash);
  location[replace ? "replace" : "assign"](hrefOf(page, { ...query, from: "", ...changed }));
  // The browser's own event comes later, and a checkbox would spring back until then.
  window.dispatchEvent(new HashChangeEvent("hashchange"));
}
