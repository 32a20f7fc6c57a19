import { Code } from "@connectrpc/connect";
import { isSessionId } from "../access/identity.js";
import type { Keys } from "../access/keys.js";
import { required } from "../commands/checks.js";
import type { Runtime } from "../commands/command.js";
import type { SessionState } from "../engine/state.js";
import { Refusal } from "../refusal.js";
import type { Activity } from "./activity.js";

/** What a management token reaches. */
export interface Admin {
  runtime: Runtime;
  keys: Keys;
  activity: Activity;
  keyId: string;
  /** Undefined for a token that reaches every tenant. */
  tenantId: string | undefined;
}

/** The tenant that a request is about: the one that it names, or else the token's own. */
export function reach({ tenantId }: Admin, asked: string | undefined): string | undefined {
  if (tenantId === undefined || (asked ?? tenantId) === tenantId) return asked ?? tenantId;
  throw new Refusal("this token reaches only its own tenant", Code.PermissionDenied);
}

/** The one check of a token's right to a session. Another tenant's gets the same answer as a missing one. */
export async function reachedSession({ runtime, tenantId }: Admin, sessionId: string): Promise<SessionState> {
  required("session_id", sessionId);
  const state = isSessionId(sessionId) ? await runtime.journal.read(sessionId) : undefined;
  if (state?.identity && state.identity.tenantId === (tenantId ?? state.identity.tenantId)) return state;
  throw unreachedSession();
}

export function unreachedSession(): Refusal {
  return new Refusal("session_id names no session that this token reaches", Code.NotFound);
}
