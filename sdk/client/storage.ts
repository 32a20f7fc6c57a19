// What outlives the page. Where storage is missing, blocked or full, the chat works on and only forgets.

type Area = "localStorage" | "sessionStorage";

export interface Slot<Value> {
  get(): Value | undefined;
  set(value: Value | undefined): void;
}

/** One value: the browser's in localStorage, or the tab's in sessionStorage. What cannot be stored lasts for the page. */
export function createSlot<Value>(storageKey: string | null, name: string, area: Area = "localStorage"): Slot<Value> {
  let unstored: { value: Value | undefined } | undefined;
  return {
    get: () => (unstored ? unstored.value : read(storageKey, name, area)),
    set(value) {
      unstored = write(storageKey, name, area, value) ? undefined : { value };
    },
  };
}

/** Where a tab keeps what is typed into shared states and not saved. */
export function statesSlot<Value>(storageKey: string | null): Slot<Value> {
  return createSlot(storageKey, "states", "sessionStorage");
}

/** Values that all tabs share. Each has a key of its own, so that no tab's write undoes another's. */
export function createShelf<Value>(storageKey: string | null, name: string) {
  const prefix = `${storageKey}:${name}:`;
  const unstored = new Map<string, Value>();
  const get = (id: string): Value | undefined => unstored.get(id) ?? read(storageKey, `${name}:${id}`, "localStorage");
  return {
    get,
    set(id: string, value: Value | undefined): void {
      if (write(storageKey, `${name}:${id}`, "localStorage", value) || value === undefined) unstored.delete(id);
      else unstored.set(id, value);
    },
    all(): Value[] {
      const keys = attempt(storageKey, "localStorage", (storage) =>
        Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? ""),
      );
      const ids = (keys ?? []).flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
      return [...new Set([...ids, ...unstored.keys()])].flatMap((id) => get(id) ?? []);
    },
  };
}

function read<Value>(storageKey: string | null, name: string, area: Area): Value | undefined {
  return (
    attempt(storageKey, area, (storage) => JSON.parse(storage.getItem(`${storageKey}:${name}`) ?? "null")) ?? undefined
  );
}

function write(storageKey: string | null, name: string, area: Area, value: unknown): boolean {
  const key = `${storageKey}:${name}`;
  const worked = attempt(storageKey, area, (storage) => {
    if (value === undefined) storage.removeItem(key);
    else storage.setItem(key, JSON.stringify(value));
    return true;
  });
  return worked === true;
}

function attempt<Result>(storageKey: string | null, area: Area, use: (storage: Storage) => Result): Result | undefined {
  try {
    return storageKey === null ? undefined : use(window[area]);
  } catch {
    return undefined;
  }
}
