// One contender has the 20-turn conversation, through a real provider package, with a stand-in that adds up the bill.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { z } from "zod";
import { offer } from "../child.mjs";
import { prose } from "../prose.mjs";
import { providers } from "./providers.mjs";

const [name, database] = process.argv.slice(2);
const { create } = await import(`./contenders/${name.startsWith("ai-sdk") ? "ai-sdk" : name}.mjs`);

const turnCount = 20;
const answer = prose(200);
const result = { text: prose(2_000) };
const tools = Array.from({ length: 16 }, (_, index) => ({
  name: `tool_${String(index).padStart(2, "0")}`,
  description: prose(200, index),
  input: z.object({ sku: z.string().describe("Which product."), count: z.number().optional() }),
}));

/** Ten tools are on every page, and two change at turns 7 and 14. */
function pageAt(turn) {
  const own = 10 + 2 * Math.floor(turn / 7);
  return { tools: [...tools.slice(0, 10), ...tools.slice(own, own + 2)], context: `Page ${turn}. ${prose(400, turn)}` };
}

offer({
  async measure(providerName) {
    const provider = providers[providerName]();
    const total = { cost: 0, tokens: 0, read: 0 };
    let requests = 0;
    const server = createServer(async (request, response) => {
      const body = await json(request);
      const turn = Math.floor(requests / 2);
      const isFirstStep = requests++ % 2 === 0;
      // Every contender must have sent the page as it is, and every result so far.
      const sent = JSON.stringify(body);
      for (const text of [pageAt(turn).context, ...pageAt(turn).tools.map(({ name }) => name)])
        assert.ok(sent.includes(text));
      assert.equal(sent.split(result.text).length - 1 >= turn + (isFirstStep ? 0 : 1), true);
      for (const [figure, amount] of Object.entries(provider.bill(body))) total[figure] += amount;
      const call = { id: `call_${turn}`, name: tools[0].name, input: '{"sku":"boots"}' };
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const data of provider.events(isFirstStep ? { call } : { text: answer }))
        response.write(`data: ${data}\n\n`);
      response.end();
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const model = provider.modelAt(`http://127.0.0.1:${server.address().port}`);
    const ask = create({
      name,
      model,
      instructions: prose(12_000).replaceAll("Each", "Every"),
      tools,
      result,
      database,
    });
    for (let turn = 0; turn < turnCount; turn++) assert.equal(await ask(prose(100, turn), pageAt(turn)), answer);
    assert.equal(requests, 2 * turnCount);
    return { bill: total.cost / 1_000, tokens: total.tokens / 1_000, readShare: total.read / total.tokens };
  },
});
