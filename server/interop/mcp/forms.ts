import type { BackendToolContext } from "../../agents/agent.js";

type Ask = BackendToolContext["ask"];

export type LimitForms = (ask: Ask) => Ask;

/**
 * An open form holds its connection, so forms may have only three quarters of them. The oldest, which is the likeliest
 * to have been left, gives way to a new one.
 */
export function createFormLimit(maxConnections: number): LimitForms {
  const most = Math.ceil(maxConnections * 0.75);
  /** The function that cancels each, oldest first. */
  const open = new Set<() => void>();
  return (ask) => (message, schema) =>
    new Promise((resolve, reject) => {
      const cancel = (): void => {
        open.delete(cancel);
        resolve({ status: "cancelled" });
      };
      const [cancelOldest] = open;
      if (open.size >= most) cancelOldest?.();
      open.add(cancel);
      ask(message, schema)
        .then(resolve, reject)
        .finally(() => open.delete(cancel));
    });
}
