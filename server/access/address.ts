import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import ipaddr from "ipaddr.js";
import proxyaddr from "proxy-addr";

/**
 * Gives a hash of the network that a visitor's request came from, or undefined if only a proxy's address is known.
 * `peer` is the other end of the connection.
 */
export type AddressOf = (headers: Headers, peer: unknown) => string | undefined;

export function createAddressOf(trustedProxies: readonly string[] = []): AddressOf {
  const isProxy = proxyaddr.compile(["loopback", "linklocal", "uniquelocal", ...trustedProxies]);
  return (headers, peer) => {
    // Only visitors are limited by address.
    if (typeof peer !== "string" || !headers.has("Sidecall-Visitor")) return undefined;
    const request = {
      headers: { "x-forwarded-for": headers.get("X-Forwarded-For") ?? "" },
      socket: { remoteAddress: peer.trim() },
    };
    const found = proxyaddr(request as unknown as IncomingMessage, isProxy);
    if (!found || !ipaddr.isValid(found) || isProxy(found, 0)) return undefined;
    const address = ipaddr.process(found);
    // One IPv6 customer has a whole /64.
    const network = address instanceof ipaddr.IPv6 ? address.parts.slice(0, 4).join(":") : address.toString();
    return createHash("sha256").update(network).digest("base64url").slice(0, 11);
  };
}
