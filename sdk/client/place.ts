// Where a call may run. A URL or a scope may hold a secret, so the server is given only a hash.

/** Empty for a client that has no URL. */
export function locationNow(): string {
  const url = globalThis.document?.location?.href;
  return url ? hashOf(url) : "";
}

export type Scope = string | number | undefined;

type Scoped = { scope?: Scope | (() => Scope) };

export function scopeOf({ scope }: Scoped): Scope {
  return typeof scope === "function" ? scope() : scope;
}

/** Empty for a tool that declares no scope. */
export function scopeNow(tool: Scoped): string {
  const value = scopeOf(tool);
  return value == null ? "" : hashOf(String(value));
}

/** FNV-1a, since `crypto.subtle` is asynchronous, and missing on plain HTTP. */
function hashOf(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}
