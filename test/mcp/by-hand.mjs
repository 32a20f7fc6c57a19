// A server with no SDK, which writes what other languages do: nulls for absent members, and 64-bit numbers.
import { createInterface } from "node:readline";

export const longId = "1234567890123456789";

const inputSchema = `{"type":"object","properties":{"id":{"type":"integer","maximum":9223372036854775807}}}`;
const text = (value) => `[{"type":"text","text":${JSON.stringify(value)},"annotations":null,"_meta":null}]`;
const results = {
  initialize: `{"protocolVersion":"2024-11-05","capabilities":{"tools":{},"logging":null},"serverInfo":{"name":"a","version":"1"},"instructions":null}`,
  ping: "{}",
  "tools/list": `{"nextCursor":null,"tools":[${["plain", "data", "both"].map((name) => `{"name":"${name}","description":null,"inputSchema":${inputSchema}}`)}]}`,
  plain: `{"content":${text("Fine")},"structuredContent":null,"isError":null,"_meta":null}`,
  data: `{"content":null,"structuredContent":{"id":${longId},"parent":null}}`,
  both: `{"content":${text(`{"id": ${longId}}`)},"structuredContent":{"id":${longId}}}`,
};

/** Undefined for a method that it does not know. */
export function answerTo({ id, method, params }) {
  const result = results[method === "tools/call" ? params.name : method];
  return result && `{"jsonrpc":"2.0","id":${id},"error":null,\n"result":${result}}`;
}

const [, , kind, onUnknown] = process.argv;
if (kind === "stdio") {
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    const answer = answerTo(request);
    if (answer) console.log(answer.replace("\n", ""));
    else if (request.id && onUnknown === "exit") process.exit(1);
  }
}
