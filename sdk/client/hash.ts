/**
 * A short name for a text that should not be stored or sent, such as a URL or a user's id.
 * FNV-1a, since `crypto.subtle` is asynchronous, and missing on plain HTTP.
 */
export function hashOf(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36);
}
