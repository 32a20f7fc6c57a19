// The measured process: one contender's real server and real client, which talk over loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { offer } from "../child.mjs";
import { cpuMicroseconds, nowMs } from "../meters.mjs";
import { prose } from "../prose.mjs";
import { medians } from "../stats.mjs";
import { answer, lastRequest, model } from "./model.mjs";

const [name, database] = process.argv.slice(2);
const { create } = await import(`./contenders/${name}.mjs`);

offer({
  async measure({ question = prose(100), toolCount = 0, rowCount = 0, earlierTurns = 0, warmUps = 40, samples = 15 }) {
    const { listener, open } = create({ tools: Array.from({ length: toolCount }, toolAt), model, rowCount, database });
    const server = createServer(listener).listen(0, "127.0.0.1");
    await once(server, "listening");
    const calls = [];
    const openChat = () => open(`http://127.0.0.1:${server.address().port}`, (input) => calls.push(input));

    async function timeTurn(chat) {
      const [start, cpu] = [nowMs(), cpuMicroseconds()];
      const { text, rows = [] } = await chat.ask(question);
      const figures = { ms: nowMs() - start, cpuMs: (cpuMicroseconds() - cpu) / 1_000 };
      assert.equal(text, answer);
      assert.equal(rows.length, rowCount);
      assert.deepEqual(calls.splice(0), question.startsWith("Call tool") ? [{ sku: "boots", quantity: 1 }] : []);
      return figures;
    }

    async function timeTurns(count, chatFor) {
      const figures = [];
      while (figures.length < count) {
        // As after a person's pause, no timer of the last turn is still running.
        await sleep(60);
        figures.push(await timeTurn(chatFor()));
      }
      return medians(figures);
    }

    for (let turn = 0; turn < warmUps; turn++) await timeTurn(openChat());
    const long = openChat();
    for (let turn = 0; turn < earlierTurns; turn++) await timeTurn(long);
    const figures = await timeTurns(samples, earlierTurns ? () => long : openChat);
    assert.equal(lastRequest.turns, earlierTurns ? earlierTurns + samples : 1, "The prompt lacks turns");
    assert.ok(lastRequest.tools >= toolCount, "The prompt lacks tools");
    globalThis.gc();
    return { ...figures, heapMb: process.memoryUsage().heapUsed / 1e6 };
  },
});

function toolAt(_, index) {
  const input = z.object({
    sku: z.string().describe(prose(60, index)),
    quantity: z.number().int().min(1).default(1),
    size: z.enum(["S", "M", "L"]).optional(),
  });
  return { name: `tool_${index}`, description: prose(200, index), input };
}
