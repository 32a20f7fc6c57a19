// The measured process of the rows over a phone's link: a contender's server and client, and a stand-in for OpenAI.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { offer } from "../child.mjs";
import { nowMs } from "../meters.mjs";
import { prose } from "../prose.mjs";
import { modelAt } from "../server/model.mjs";
import { chunk } from "../server/provider.mjs";
import { medians } from "../stats.mjs";
import { startLink } from "./link.mjs";

const [name, database] = process.argv.slice(2);
const { create } = await import(`./contenders/${name}.mjs`);

const callCount = 4;
const answer = "That is all.";
const result = { text: prose(4_000) };
const provider = { writeMs: 0, resultsRead: 0 };

/** To "Call 4", makes four calls in turn and then answers. It names a tool at once, and writes its input in `writeMs`. */
async function complete(request, response) {
  const { messages } = await json(request);
  const asked = messages.findLastIndex(({ role }) => role === "user");
  const resultsIn = (some) => some.filter(({ role, content }) => role === "tool" && content.length > 4_000).length;
  const send = (data) => response.write(`data: ${data}\n\n`);
  const sendCall = (call) => send(chunk({ tool_calls: [{ index: 0, ...call }] }));
  provider.resultsRead = resultsIn(messages);
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (resultsIn(messages.slice(asked)) < Number(/Call (\d)/.exec(JSON.stringify(messages[asked]))[1])) {
    sendCall({ id: `call_${messages.length}`, type: "function", function: { name: "work", arguments: "" } });
    if (provider.writeMs) await sleep(provider.writeMs);
    sendCall({ function: { arguments: '{"sku":"boots"}' } });
    send(chunk({}, "tool_calls"));
  } else {
    send(chunk({ role: "assistant", content: answer }));
    send(chunk({}, "stop"));
  }
  send("[DONE]");
  response.end();
}

async function listen(listener) {
  const server = createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

offer({
  async measure({ effect, writeMs, earlierTurns, warmUps = 10, samples = 3 }) {
    const model = await modelAt(`http://127.0.0.1:${await listen(complete)}/v1`);
    const tools = [{ name: "work", description: prose(200), input: z.object({ sku: z.string() }), effect }];
    const { listener, open } = create({ tools, model, database });
    const link = await startLink(await listen(listener));

    async function timeTurn(turnsBefore, isSlow) {
      let calls = 0;
      const chat = open(link.url, () => ++calls && result);
      const hide = chat.show?.();
      for (let turn = 0; turn < turnsBefore; turn++) await chat.ask("Call 1");
      // As while a person types, all that the page has begun comes to an end.
      if (isSlow) await sleep(400);
      Object.assign(link, { isSlow, bytesUp: 0 });
      provider.writeMs = isSlow ? writeMs : 0;
      const start = nowMs();
      const { text } = await chat.ask(`Call ${callCount}`);
      const figures = { ms: nowMs() - start - callCount * provider.writeMs, kbUp: link.bytesUp / 1_000 };
      [link.isSlow, provider.writeMs] = [false, 0];
      hide?.();
      assert.deepEqual([text, calls, provider.resultsRead], [answer, turnsBefore + callCount, calls]);
      return figures;
    }

    for (let turn = 0; turn < warmUps; turn++) await timeTurn(0, false);
    const figures = [];
    while (figures.length < samples) figures.push(await timeTurn(earlierTurns, true));
    return medians(figures);
  },
});
