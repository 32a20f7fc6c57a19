import { Code, ConnectError } from "@connectrpc/connect";

export function invalid(message: string): ConnectError {
  return new ConnectError(message, Code.InvalidArgument);
}

export function hasCode(error: unknown, ...codes: Code[]): error is ConnectError {
  return error instanceof ConnectError && codes.includes(error.code);
}

/** For `catch`: a refusal with one of these codes gives undefined. */
export function ignoring(...codes: Code[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}
