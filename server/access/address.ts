import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import ipaddr from "ipaddr.js";
import proxyaddr from "proxy-addr";

/** Gives a hash of the network that a request came from, or undefined if only a proxy's address is known. */
export type AddressOf = (request: IncomingMessage) => string | undefined;

export function createAddressOf(trustedProxies: readonly string[] = []): AddressOf {
  const isProxy = proxyaddr.compile(["loopback", "linklocal", "uniquelocal", ...trustedProxies]);
  return (request) => {
    const found = proxyaddr(request, isProxy);
    if (!found || !ipaddr.isValid(found) || isProxy(found, 0)) return undefined;
    const address = ipaddr.process(found);
    // One IPv6 customer has a whole /64.
    const network = address instanceof ipaddr.IPv6 ? address.parts.slice(0, 4).join(":") : address.toString();
    return createHash("sha256").update(network).digest("base64url").slice(0, 11);
  };
}
