/**
 * A list that is never mutated, yet cheap to append to. Past its first few items it nests them in small
 * arrays, so an append copies (and a memoised renderer visits) one path instead of every item.
 * `flat(2)` gives the items in order.
 */
export type Pages<T> = readonly (T | Pages<T>)[];

export const PAGE_SIZE = 32;

/** Adds an item after the `length` items of `pages`. No earlier item moves, so none is ever remounted. */
export function append<T>(pages: Pages<T>, length: number, item: T): Pages<T> {
  const index = length - PAGE_SIZE;
  if (index < 0) return [...pages, item];
  const page = Math.floor(index / PAGE_SIZE);
  return put(pages, [PAGE_SIZE + Math.floor(page / PAGE_SIZE), page % PAGE_SIZE, index % PAGE_SIZE], item);
}

function put<T>(pages: Pages<T>, [slot = 0, ...path]: number[], item: T): Pages<T> {
  const copy = [...pages];
  copy[slot] = path.length ? put((pages[slot] ?? []) as Pages<T>, path, item) : item;
  return copy;
}
