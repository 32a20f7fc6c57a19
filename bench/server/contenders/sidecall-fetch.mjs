import { getRequestListener } from "@hono/node-server";
import { serve as serveSidecall } from "./sidecall.mjs";

export { ask } from "./sidecall.mjs";

export async function serve(options) {
  const server = await serveSidecall(options);
  return { ...server, listener: getRequestListener(server.fetch) };
}
