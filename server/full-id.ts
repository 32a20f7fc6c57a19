import type { User } from "../sdk/contract/tool.js";

/** Tells one user from all others, in every tenant. */
export function fullIdOf({ tenantId = "", userId }: User): string {
  return JSON.stringify([tenantId, userId]);
}
