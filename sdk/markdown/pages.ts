/**
 * A list that is never mutated, yet cheap to append to. Past its first few items it nests them in small
 * arrays, so an append copies (and a memoised renderer visits) one path instead of every item.
 */
export type Pages<T> = readonly (T | Pages<T>)[];

export const PAGE_SIZE = 32;

/** Adds items at the end. No earlier item moves, so none is ever remounted. */
export function append<T>(pages: Pages<T>, items: readonly T[]): Pages<T> {
  let length = lengthOf(pages);
  if (length + items.length <= PAGE_SIZE) return [...pages, ...items];
  for (const item of items) {
    const index = length++ - PAGE_SIZE;
    const page = Math.floor(index / PAGE_SIZE);
    const path = [PAGE_SIZE + Math.floor(page / PAGE_SIZE), page % PAGE_SIZE, index % PAGE_SIZE];
    pages = index < 0 ? [...pages, item] : put(pages, path, item);
  }
  return pages;
}

export function itemsOf<T>(pages: Pages<T> = []): T[] {
  return (pages as unknown[]).flat(2) as T[];
}

export function lengthOf(pages: Pages<unknown>): number {
  if (pages.length <= PAGE_SIZE) return pages.length;
  const book = pages.at(-1) as unknown[][];
  const fullPages = (pages.length - PAGE_SIZE - 1) * PAGE_SIZE + book.length;
  return fullPages * PAGE_SIZE + (book.at(-1) as unknown[]).length;
}

function put<T>(pages: Pages<T>, [slot = 0, ...path]: number[], item: T): Pages<T> {
  const copy = [...pages];
  copy[slot] = path.length ? put((pages[slot] ?? []) as Pages<T>, path, item) : item;
  return copy;
}
