import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { HandoffService, InspectService, KeyService, UserService } from "sidecall/protocol";
import { createStore } from "zustand/vanilla";

const storageKey = `sidecall-console:${location.pathname}`;

/** The token lasts as long as the tab. `refusal` says why the last one was given up. */
export const credentials = createStore(() => ({ token: sessionStorage.getItem(storageKey) ?? "", refusal: "" }));

export function setToken(token: string, refusal = ""): void {
  if (token) sessionStorage.setItem(storageKey, token);
  else sessionStorage.removeItem(storageKey);
  credentials.setState({ token, refusal });
}

const transport = createConnectTransport({
  // The page is at <prefix>/console.
  baseUrl: new URL(".", location.href).href,
  useBinaryFormat: true,
  interceptors: [
    (next) => async (request) => {
      const { token } = credentials.getState();
      request.header.set("Authorization", `Bearer ${token}`);
      return next(request).catch((error) => {
        const { code } = ConnectError.from(error);
        // A management token that is limited, or has a tenant, may be denied one thing and still do others.
        const isWrongKind = code === Code.PermissionDenied && !token.startsWith("mk_");
        const isRefused = code === Code.Unauthenticated || isWrongKind;
        if (isRefused && token === credentials.getState().token) setToken("", messageOf(error));
        throw error;
      });
    },
  ],
});

export const inspect = createClient(InspectService, transport);
export const keys = createClient(KeyService, transport);
export const handoffs = createClient(HandoffService, transport);
export const users = createClient(UserService, transport);

/** No answer came from Sidecall: the request or its stream broke off, or a proxy answered in its place. */
function isCutOff(error: unknown): boolean {
  if (!(error instanceof ConnectError)) return false;
  return error.code === Code.Unknown || error.cause instanceof TypeError || /^HTTP \d+$/.test(error.rawMessage);
}

const passing = [Code.Unavailable, Code.DeadlineExceeded, Code.ResourceExhausted, Code.Internal];

/** Whether the same request may succeed later. */
export function isPassing(error: unknown): boolean {
  return isCutOff(error) || passing.includes(ConnectError.from(error).code);
}

/** A sentence for the operator. */
export function messageOf(error: unknown): string {
  const { code, rawMessage } = ConnectError.from(error);
  if (isCutOff(error)) return "The server cannot be reached.";
  if (code === Code.DeadlineExceeded) return "The server is taking too long to answer.";
  const access = code === Code.PermissionDenied && /the access "(\w+)"/.exec(rawMessage)?.[1];
  if (access) return `This token may only ${access === "reply" ? "read and reply" : access}.`;
  if (code === Code.NotFound && rawMessage.startsWith("session_id"))
    return "There is no such session. It may have been deleted, or belong to another tenant.";
  return `${rawMessage.replace(/^[a-z](?![a-z]*[_.])/, (first) => first.toUpperCase()).replace(/\.$/, "")}.`;
}
