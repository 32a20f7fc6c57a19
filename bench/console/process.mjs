// The measured process, for the console's list and for replay.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { defineTool } from "sidecall";
import { InspectService, Rating, RunState } from "sidecall/protocol";
import { createSidecall } from "sidecall/server";
import { createTestChat, replay, scriptedModel } from "sidecall/testing";
import { startPostgres } from "../../scripts/postgres.mjs";
import { offer } from "../child.mjs";
import { withFolder } from "../install.mjs";
import { nowMs } from "../meters.mjs";
import { prose } from "../prose.mjs";
import { median } from "../stats.mjs";

const server = import.meta.resolve("sidecall/server");
const [Database, pg] = ["better-sqlite3", "pg"].map((name) => createRequire(server)(name));
const { termOfFact, termsOfText } = await import(new URL("store/search-terms.js", server));
const samples = 7;

const cartAdd = defineTool({ name: "cart.add", description: "Add a product to the cart." });
const agent = {
  tools: [cartAdd],
  model: scriptedModel(({ text, step }) => (step ? "It is in your cart." : { call: cartAdd, input: { sku: text } })),
};

async function timed(work) {
  const start = nowMs();
  const value = await work();
  return { value, ms: nowMs() - start };
}

const idOf = (index) => index.toString(16).padStart(32, "0");

const dayMs = 86_400_000;

/** Only the rows that a list or a search reads, in SQL that both databases run. A session is updated each minute. */
function seedSql(count, prefix) {
  const numbers = `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})`;
  const id = prefix ? "lpad(to_hex(n), 32, '0')" : "printf('%032x', n)";
  const time = "n * 60000.0";
  const sometimes = (every, term) => `CASE WHEN n % ${every} = 0 THEN '${term} ' ELSE '' END`;
  const [failed, down] = [termOfFact("failedTool"), termOfFact("rating", Rating.DOWN)];
  const rows = [
    `' where is my order ' || n || ' ' || ${sometimes(13, "purple")} || ${sometimes(997, "wellingtons")}`,
    `' ${termOfFact("tool", "order")} ' || ${sometimes(11, failed)}`,
    `' ${termsOfText(prose(400), 100).join(" ")} word' || (n % 5000) || ' ' || ${sometimes(101, down)}`,
    `' thanks ' || CASE WHEN n % 2 = 0 THEN 'even ' ELSE 'odd ' END`,
  ];
  return [
    `INSERT INTO ${prefix}listings (session, tenant_id, user_id, agent, title, run_state, rating, update_time)
     SELECT ${id}, 'tenant-' || (n % 10), 'user-' || (n % 1000), 'shop', 'Where is my order?', ${RunState.COMPLETED}, 0, ${time}`,
    ...(prefix ? [] : [`INSERT INTO sessions (key, id, seq) SELECT n, ${id}, 1`]),
    ...rows.map(
      (terms, item) =>
        `INSERT INTO ${prefix}search_rows (session, id, time, terms) SELECT ${prefix ? id : "n"}, ${item + 1}, ${time}, ${terms}`,
    ),
  ]
    .map((statement) => `${numbers} ${statement} FROM numbers;`)
    .join("\n");
}

async function seed(database, count) {
  if (!database.startsWith("postgres")) return new Database(database).exec(seedSql(count, "")).close();
  const client = new pg.Client(database);
  await client.connect();
  await client.query(seedSql(count, "sidecall_"));
  // As autovacuum would have, by this size.
  await client.query("VACUUM ANALYZE").finally(() => client.end());
}

const day = (index) => ({ startTime: new Date(index * dayMs), endTime: new Date((index + 1) * dayMs) });

/** Each request, and how many sessions its page has. */
const requests = {
  first: [{}, 50],
  last: [{ pageToken: `${51 * 60_000}_${idOf(51)}` }, 50],
  user: [{ userId: "user-7" }, 50],
  agent: [{ agent: "none" }, 0],
  tenant: [{ tenantId: "none" }, 0],
  state: [{ state: RunState.FAILED }, 0],
  rating: [{ rating: Rating.DOWN }, 50],
  rareWords: [{ query: "purple wellingtons" }, 7],
  wordsAndFailure: [{ query: "purple order", failedTool: true }, 50],
  commonWords: [{ query: "where is my order" }, 50],
  absentWord: [{ query: "order galoshes" }, 0],
  manyEndings: [{ query: "word" }, 50],
  oldDay: [day(2), 50],
  oldFailures: [{ ...day(2), failedTool: true }, 50],
  userWords: [{ userId: "user-7", query: "thanks" }, 50],
  neverTogether: [{ query: "even odd" }, 0],
};

async function list(count, database) {
  const sidecall = createSidecall({ agents: { shop: agent }, authenticate: () => null, database });
  const server = createServer(sidecall.node).listen(0, "127.0.0.1");
  try {
    await Promise.all([once(server, "listening"), sidecall.ready()]);
    await seed(database, count);
    const { token } = await sidecall.keys.create({ kind: "management" });
    const url = `http://127.0.0.1:${server.address().port}/${InspectService.typeName}/FindSessions`;
    const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
    const figures = {};
    for (const [name, [request, expected]] of Object.entries(requests)) {
      const times = [];
      while (times.length < samples) {
        const ask = async () => (await fetch(url, { method: "POST", headers, body: JSON.stringify(request) })).json();
        const { value, ms } = await timed(ask);
        assert.equal(value.code ?? value.sessions?.length ?? 0, expected, name);
        times.push(ms);
      }
      figures[name] = median(times);
    }
    return { ...figures, slowestMs: Math.max(...Object.values(figures)) };
  } finally {
    server.close();
    await sidecall.close();
  }
}

async function listOnPostgres(count) {
  const { url, stop } = await startPostgres();
  return list(count, url).finally(stop);
}

async function replayTurns(count) {
  const chat = createTestChat(agent, { limits: { user: { messagesPerMinute: Infinity } } });
  chat.overlay.tools.register(cartAdd, () => "Added.");
  for (let turn = 0; turn < count; turn++) {
    await chat.overlay.approve((await chat.say(`boots-${turn}`)).items.at(-1).callId);
    await chat.overlay.whenIdle();
  }
  const exported = await timed(chat.export);
  await chat.close();
  const { value, ms } = await timed(() => replay(exported.value, agent));
  assert.match(value.report, new RegExp(`Replayed ${count} turns: no difference`));
  return { replayMs: ms, exportMs: exported.ms, exportKb: exported.value.length / 1_000 };
}

offer({
  list: (count) => withFolder((folder) => list(count, join(folder, "sidecall.db"))),
  listOnPostgres,
  replay: replayTurns,
});
