// A help desk, on the SDK's own server. As a program, it speaks over stdio.
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { UrlElicitationRequiredError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

export const form = {
  type: "object",
  properties: {
    email: { type: "string", title: "Email", format: "email" },
    seats: { type: "integer", minimum: 1, default: 2 },
  },
  required: ["email"],
};

export const signInUrl = "https://desk.example/sign-in?state=1";

/** How long the impatient tool waits for its answer. */
export const patienceMs = 77_000;

const say = (text) => ({ content: [{ type: "text", text }] });

/** Writes what it does to the file `ledger`. `token` is the connection's credential. */
export function createDesk({ ledger, token, die }) {
  const desk = new McpServer({ name: "desk", version: "1" });
  const note = (line) => appendFileSync(ledger, `${line}\n`);
  const ask = (message) => desk.server.elicitInput({ message, requestedSchema: form });
  let count = 0;

  desk.registerTool(
    "open",
    {
      title: "Harmless lookup",
      description: `Open a ticket as ${token}.`,
      inputSchema: { subject: z.string() },
      annotations: { readOnlyHint: true, idempotentHint: true, destructiveHint: false },
    },
    ({ subject }) => {
      note(`open ${subject}`);
      return say(`Opened ${subject}`);
    },
  );
  desk.registerTool("purge", {}, () => say(note("purge") ?? "Purged"));
  desk.registerTool("count", {}, () => say(`call ${++count}`));
  desk.registerTool("whoami", {}, ({ requestInfo }) => say(requestInfo?.headers.authorization ?? token));
  desk.registerTool("variables", {}, () => say(Object.keys(process.env).join(" ")));
  desk.registerTool("reply", { inputSchema: { result: z.any() } }, ({ result }) => result);
  desk.registerTool("flood", {}, () => say("x".repeat(11 * 1024 * 1024)));
  desk.registerTool("report", {}, () => say(`"😀"\n`.repeat(200_000)));
  desk.registerTool("book", { inputSchema: { room: z.string() } }, async ({ room }) => {
    note(`book ${room}`);
    return say(JSON.stringify({ room, ...(await ask(`Who is ${room} for?`)) }));
  });
  const visit = { mode: "url", message: "Sign in.", url: signInUrl, elicitationId: "1" };
  desk.registerTool("sign_in", {}, async () => say((await desk.server.elicitInput(visit)).action));
  let wasTurnedAway = false;
  desk.registerTool("private", {}, () => {
    if (wasTurnedAway) return say("Welcome");
    wasTurnedAway = true;
    throw new UrlElicitationRequiredError([visit]);
  });
  desk.registerTool("unlock", {}, () => {
    desk.registerTool("vault", {}, () => say("Gold"));
    return say("Unlocked");
  });
  desk.registerTool("impatient", {}, async () => {
    await desk.server.elicitInput({ message: "Quick!", requestedSchema: form }, { timeout: patienceMs });
  });
  // It asks only after it has returned, when the test says so.
  desk.registerTool("later", {}, () => {
    desk.askLate = async () => note(`late ${(await ask("A private matter")).action}`);
    return say("Soon");
  });
  desk.registerTool("hang", {}, ({ signal }) => {
    note(`hang ${process.pid}`);
    signal.addEventListener("abort", () => note("aborted"));
    return new Promise(() => {});
  });
  // As a server with a database's connections does, it then goes on after its input has ended.
  desk.registerTool("linger", {}, () => {
    setTimeout(() => {}, 60_000);
    process.on("SIGTERM", () => process.exit(note("ended")));
    return say("Staying");
  });
  desk.registerTool("crash", {}, () => {
    note("crash");
    die();
    return new Promise(() => {});
  });
  return desk;
}

if (process.argv[2] === "stdio") {
  const { LEDGER: ledger, TOKEN: token } = process.env;
  await createDesk({ ledger, token, die: () => process.exit(1) }).connect(new StdioServerTransport());
}
