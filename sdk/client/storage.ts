/** One value that outlives the page. */
export interface Slot<Value> {
  get(): Value | undefined;
  set(value: Value | undefined): void;
}

/** A slot in the browser's storage. Where that is missing, blocked or full, the chat works on and only forgets. */
export function createSlot<Value>(
  storageKey: string | null,
  name: string,
  area: "localStorage" | "sessionStorage" = "localStorage",
): Slot<Value> {
  function attempt<Result>(use: (storage: Storage, key: string) => Result): Result | undefined {
    try {
      return storageKey === null ? undefined : use(window[area], `${storageKey}:${name}`);
    } catch {
      return undefined;
    }
  }
  return {
    get: () => attempt((storage, key) => JSON.parse(storage.getItem(key) ?? "null") ?? undefined),
    set: (value) =>
      attempt((storage, key) =>
        value === undefined ? storage.removeItem(key) : storage.setItem(key, JSON.stringify(value)),
      ),
  };
}

/** What is typed and not sent. A UI writes it, and `reset` clears it even while no UI is mounted. */
export function draftSlot(storageKey: string | null): Slot<[sessionId: string, text: string][]> {
  return createSlot(storageKey, "draft", "sessionStorage");
}
