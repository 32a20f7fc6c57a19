import { createConnectTransport } from "@connectrpc/connect-web";

/** connect-web as `sidecall/client` sets it up, so that Node 20 loses no abort. */
export function webTransport(options) {
  return createConnectTransport({ ...options, fetch: (url, init) => fetch(url, { ...init, redirect: "manual" }) });
}
