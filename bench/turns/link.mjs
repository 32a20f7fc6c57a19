// A phone's link, as a TCP proxy. Only data is delayed: connecting is free, as it is on HTTP/2.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { nowMs } from "../meters.mjs";

const roundTripMs = 100;
const uplinkBytesPerMs = 2_000_000 / 8 / 1_000;

/** Passes all at once until `isSlow` is set. */
export async function startLink(port) {
  const link = { url: "", isSlow: false, bytesUp: 0 };
  // All connections share the uplink.
  let uplinkFreeAt = 0;

  function timeSentUp(bytes) {
    link.bytesUp += bytes;
    uplinkFreeAt = Math.max(uplinkFreeAt, nowMs()) + bytes / uplinkBytesPerMs;
    return uplinkFreeAt;
  }

  function carry(from, to, timeSent) {
    let queue = Promise.resolve();
    const deliver = (bytes, action) => {
      const due = link.isSlow ? timeSent(bytes) + roundTripMs / 2 : 0;
      queue = queue.then(() => due > nowMs() && sleep(due - nowMs())).then(action);
    };
    from.on("data", (chunk) => deliver(chunk.length, () => to.write(chunk)));
    from.on("close", () => deliver(0, () => to.end()));
    // A client that aborts a stream resets its connection, and "close" follows.
    from.on("error", () => {});
  }

  const proxy = createServer({ noDelay: true }, (phone) => {
    const server = connect({ port, host: "127.0.0.1", noDelay: true });
    carry(phone, server, timeSentUp);
    carry(server, phone, nowMs);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return Object.assign(link, { url: `http://127.0.0.1:${proxy.address().port}` });
}
