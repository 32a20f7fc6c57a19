import { StepFault } from "../../../models/failure.js";

/** The user reads `message`. What the agent said may hold secrets, so `detail` goes only to the server's log. */
export function fault(message: string, detail?: unknown): StepFault {
  return Object.assign(new StepFault(message, false), { cause: detail });
}

export function malformed(detail: unknown): StepFault {
  return fault("The remote agent sent something that is not valid AG-UI.", detail);
}

export function tooLarge(what: string, bytes: number): StepFault {
  return fault(`The remote agent sent ${what} over the limit of ${bytes} bytes.`);
}

/** The agent took no turn, so it costs no tokens. The message is safe to show. */
export class NotTaken extends Error {}
