import { once } from "node:events";
import { createServer, request as httpRequest } from "node:http";
import { pipeline } from "node:stream";
import { fromBinary } from "@bufbuild/protobuf";
import { SessionService } from "sidecall/protocol";

/**
 * Gives each request to the next of `nodes`, with no health checks and no retries.
 * `onAnswered` hears of each unary request that a node said yes to.
 */
export async function startProxy(nodes, onAnswered) {
  let count = 0;
  const server = createServer((request, response) => {
    const { url: path, headers } = request;
    const { port } = nodes[count++ % nodes.length];
    const method = SessionService.methods.find(({ name }) => path.endsWith(`/${name}`));
    const body = [];
    const upstream = httpRequest({ host: "127.0.0.1", port, path, method: "POST", headers }, (answer) => {
      if (answer.statusCode === 200 && method.methodKind === "unary") {
        onAnswered(headers.authorization, method.localName, fromBinary(method.input, Buffer.concat(body)));
      }
      pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {});
    });
    upstream.on("error", () => (response.headersSent ? response.destroy() : response.writeHead(502).end()));
    response.on("close", () => upstream.destroy());
    request.on("data", (chunk) => body.push(chunk)).pipe(upstream);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
