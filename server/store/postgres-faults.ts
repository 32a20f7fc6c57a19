/** Something that no retry will mend. The message says what to do. */
export class SetupFault extends Error {}

/** Lost connections, a server that is starting or stopping, too many clients, and deadlocks. */
export function isPassing(code: string): boolean {
  return /^(08|57P0|53300|40)/.test(code);
}

const certificateAdvice =
  "The server's certificate is not trusted. Unlike psql, the pg package checks it under sslmode=require too. " +
  "Add sslrootcert=<your provider's CA file> to the URL, and use the host name that the certificate has. " +
  "To encrypt without knowing who answers, use sslmode=no-verify";

/** The driver's message, and what to do about it. */
export function explain(cause: unknown): string {
  const { message, code = "" } = cause as { message?: string; code?: string };
  if (cause instanceof SetupFault) return cause.message;
  const advice = /CERT|UNABLE_TO_VERIFY/.test(code)
    ? certificateAdvice
    : "Check its URL, that it is running, and that the user may create tables";
  return `${message || code}. ${advice}`;
}

/** The URL is left out, since it holds the password. */
export function unusable(cause: unknown): Error {
  return new Error(`Cannot use the PostgreSQL database: ${explain(cause)}.`, { cause });
}
