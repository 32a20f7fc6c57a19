// The little that the client needs from its host, which may be a page, a worker or Node.

/** Works on plain HTTP too, where `crypto.randomUUID` does not exist. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

interface SleepOptions {
  signal?: AbortSignal;
  until?: Promise<unknown>;
  /** Nobody is waiting for this, so it must not keep a script from exiting. */
  inBackground?: boolean;
}

/** Resolves after `ms`, or as soon as `signal` aborts or `until` settles. */
export function sleep(ms: number, { signal, until, inBackground }: SleepOptions = {}): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    if (inBackground) timer.unref?.();
    signal?.addEventListener("abort", wake);
    until?.then(wake, wake);
  });
}

export function isInPage(): boolean {
  return globalThis.document !== undefined;
}

export function isHidden(): boolean {
  return globalThis.document?.hidden === true;
}

/** Resolves once the page has drawn what the caller just changed, and so has mounted its new tools. */
export async function afterRender(): Promise<void> {
  if (!isInPage()) return;
  // A hidden tab draws no frames.
  if (!isHidden()) await sleep(50, { until: new Promise(requestAnimationFrame) });
  await sleep(0);
}

/** Listens on the window, if there is one. Gives the function that stops listening. */
export function onWindow(type: string, listener: (event: Event) => void): () => void {
  globalThis.window?.addEventListener(type, listener);
  return () => globalThis.window?.removeEventListener(type, listener);
}

export function timeZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}
