import { once } from "node:events";
import { connect, constants } from "node:http2";
import { expect, onTestFinished, test } from "vitest";
import { createGrpcListener } from "./listener.js";

test("a connection's calls are bounded, and one whose request never ends is cut", async () => {
  const { server } = createGrpcListener((request) => request.resume(), { idleMs: 60_000, requestMs: 200 });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = connect(`http://127.0.0.1:${server.address().port}`);
  onTestFinished(() => {
    client.destroy();
    server.close();
  });
  const [settings] = await once(client, "remoteSettings");
  expect(settings.maxConcurrentStreams).toBe(1_000);

  const whole = client.request({ ":method": "POST" }).end("all of it");
  const unfinished = client.request({ ":method": "POST" });
  unfinished.write("some of it");
  await once(unfinished.resume(), "close");
  // The connection goes on. Node 20's client would also hang if it were destroyed within that event.
  await new Promise((resolve) => client.ping(resolve));
  expect([unfinished.rstCode, whole.closed]).toEqual([constants.NGHTTP2_CANCEL, false]);
});
