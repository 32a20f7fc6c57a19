// A hotel, on the second generation of the SDK's server. As a program, it speaks over stdio.
import { acceptedContent, fromJsonSchema, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

export const payUrl = "https://hotel.example/pay?booking=7";

const say = (text) => ({ content: [{ type: "text", text }] });

export function createHotel({ era, die, announce, spa = {} }) {
  const hotel = new McpServer({ name: "hotel", version: "1" });
  const guest = z.object({ name: z.string(), nights: z.number().default(1) });
  const addSpa = () => hotel.registerTool("spa", {}, () => say("Steam"));

  hotel.registerTool("era", {}, () => say(era));
  hotel.registerTool("book", {}, ({ mcpReq: { inputResponses } }) => {
    if (!inputResponses) {
      return inputRequired({
        inputRequests: {
          guest: inputRequired.elicit({ message: "Who is staying?", requestedSchema: guest }),
          pay: inputRequired.elicitUrl({ message: "Pay the deposit.", url: payUrl }),
        },
      });
    }
    return say(JSON.stringify({ ...acceptedContent(inputResponses, "guest"), pay: inputResponses.pay.action }));
  });
  const region = { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } };
  hotel.registerTool("rooms", { inputSchema: fromJsonSchema(region) }, ({ region }) => ({
    content: [],
    structuredContent: [region, null],
  }));
  hotel.registerTool("open_spa", {}, () => {
    spa.isOpen = true;
    (announce ?? addSpa)();
    return say("Open");
  });
  if (spa.isOpen) addSpa();
  hotel.registerTool("crash", {}, async ({ mcpReq }) => {
    // Over HTTP, this starts the response's stream.
    await mcpReq.notify({ method: "notifications/progress", params: { progressToken: 1, progress: 1 } });
    setImmediate(die);
    return new Promise(() => {});
  });
  return hotel;
}

if (process.argv[2] === "stdio") serveStdio(({ era }) => createHotel({ era, die: () => process.exit(1) }));
