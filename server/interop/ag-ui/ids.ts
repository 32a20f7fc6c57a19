import { createHash, randomBytes } from "node:crypto";

/** A front end's id, made fit to be a session key or a request id. */
export function keyOf(id: string): string {
  return /^[ -~]{1,128}$/.test(id) ? id : createHash("sha256").update(id, "utf16le").digest("hex");
}

export function newClaimId(): string {
  return randomBytes(9).toString("base64url");
}

/** The claim travels in the call's id. So it comes back with the result, and no server has to remember it. */
export function toolCallIdOf(callId: string, claimId: string): string {
  return `${callId}.${claimId}`;
}

export function readToolCallId(toolCallId: string): { callId: string; claimId: string } {
  const [callId = "", claimId = ""] = toolCallId.split(".", 2);
  return { callId, claimId };
}
