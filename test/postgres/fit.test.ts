// Databases as hosts and teams really set them up.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { TLSSocket } from "node:tls";
import pg from "pg";
import { EventService } from "sidecall/protocol";
import { createSidecall } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test } from "vitest";
import { startPostgres } from "../../scripts/postgres.mjs";
import { ensureProgram } from "../../scripts/programs.mjs";
import { backUp } from "../../server/store/backup.js";
import { execute, temporaryDatabase } from "../database.js";
import { startApp } from "../session/app.js";
import { finish, manualModel, text } from "../session/models.js";
import { adminOf, photo, readFeed } from "../storage/admin.js";
import { startPgBouncer } from "./pgbouncer.js";

const fine = { model: scriptedModel(() => "Fine.") };

/** For settings that reach beyond one schema. */
async function ownServer() {
  const server = await startPostgres();
  onTestFinished(server.stop);
  return server.url;
}

/** Inserts, updates and deletes in every table. */
async function useEverything(app) {
  const { sessionId } = await app.ask("one");
  await app.ask("edited", { sessionId, replacesItemId: 1 });
  await app.rpc.uploadAttachment({ sessionId, name: "a.png", data: photo(100) });
  const heard = [];
  app.sidecall.consumeEvents("billing", ({ type }) => heard.push(type));
  await app.sidecall.keys.revoke((await app.sidecall.keys.create({ kind: "secret" })).key.id);
  await app.skip(61_000);
  await app.rpc.deleteSession({ sessionId });
  await expect.poll(() => heard).toContain("deleted");
  await app.skip(100 * 86_400_000);
  expect(app.logged).toEqual([]);
}

test("the app's own pool is used, even one with a single connection, and is left open", async () => {
  const pool = new pg.Pool({ connectionString: temporaryDatabase(), max: 1, application_name: "shop" });
  onTestFinished(() => pool.end());
  const app = await startApp(fine, { database: pool });
  await useEverything(app);
  const listeners = async () =>
    (await pool.query("SELECT FROM pg_stat_activity WHERE application_name = 'shop' AND query LIKE 'LISTEN%'"))
      .rowCount;
  expect(await listeners()).toBe(1);
  await app.sidecall.close();
  await expect.poll(listeners).toBe(0);
  const options = { agents: { fine }, authenticate: () => null, database: new pg.Client() };
  expect(() => createSidecall(options)).toThrow(/or a Pool of the pg package/);
}, 60_000);

test.for(["a first start", "format 1"])(
  "a publication of all tables does not stop %s",
  async (from) => {
    const database = await ownServer();
    if (from === "format 1") await execute(database, readFileSync("test/storage/formats/1/postgres.sql", "utf8"));
    await execute(database, "CREATE PUBLICATION everything FOR ALL TABLES");
    const app = await startApp(fine, { database });
    await app.sidecall.ready();
    await useEverything(app);
  },
  60_000,
);

test("roles that default grants reach cannot use the tables, after a restore either, and a later grant stands", async () => {
  const database = await ownServer();
  await execute(
    database,
    `CREATE ROLE anon; CREATE ROLE "Web User";
     ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO anon, PUBLIC;
     ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO "Web User";
     ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO anon;
     CREATE TABLE orders ()`,
  );
  const reached = async () => {
    const granted = "SELECT DISTINCT relname FROM pg_class, aclexplode(relacl) WHERE grantee <> relowner";
    const rows = await execute(database, `${granted} AND relnamespace = 'public'::regnamespace ORDER BY 1`);
    return rows.map(({ relname }) => relname);
  };
  const app = await startApp(fine, { database });
  await app.ask("hi");
  expect(await reached()).toEqual(["orders"]);
  await execute(database, "GRANT SELECT ON sidecall_tallies TO anon");
  await app.restart();
  expect(await reached()).toEqual(["orders", "sidecall_tallies"]);

  const file = temporaryDatabase(null);
  await backUp(database, file);
  await app.sidecall.close();
  execFileSync("pg_restore", ["--clean", "--no-owner", "--dbname", database, file]);
  expect(await reached()).toContain("sidecall_entries");
  await app.restart();
  expect(await reached()).toEqual(["orders"]);
}, 60_000);

test("behind PgBouncer, one node streams what another writes, and nothing listens or floods its log", async () => {
  const direct = await ownServer();
  const bouncer = await startPgBouncer(direct);
  const model = manualModel();
  const [writer, reader] = await Promise.all([1, 2].map(() => startApp({ model }, { database: bouncer.url })));
  const { sessionId } = await writer.rpc.sendMessage({ text: "go" });
  const overlay = reader.overlay({ sessionId });
  overlay.connect();
  const request = await model.next();
  for (const said of ["a", "aa", "aaa"]) {
    request.write(text("a"));
    await expect.poll(() => overlay.getStore().getState().items[1]?.text).toBe(said);
  }
  request.end(finish());
  await expect.poll(() => overlay.getStore().getState().items[1]?.status).toBe("complete");
  expect(bouncer.log()).toMatch(/login attempt/);
  expect(bouncer.log()).not.toMatch(/WARNING|not linked/);
  await expect(backUp(bouncer.url, temporaryDatabase(null))).rejects.toThrow(/leads to a pooler/);
  await Promise.all([writer, reader].map(({ sidecall }) => sidecall.close()));
  await useEverything(await startApp(fine, { database: bouncer.url }));
}, 90_000);

test("a backup takes the app's URL, and one of format 1 can be restored after an upgrade", async () => {
  const database = await ownServer();
  await execute(database, `${readFileSync("test/storage/formats/1/postgres.sql", "utf8")} CREATE TABLE orders ()`);
  const file = temporaryDatabase(null);
  const more = "?statement_timeout=5000&connection_limit=3&options=-c+work_mem%3D8MB";
  await backUp(database.replace("@", ":p%40ss@") + more, file);
  const app = await startApp(fine, { database });
  await app.ask("after the upgrade");
  await app.sidecall.close();

  const commands = /^(psql .*?)```/ms.exec(readFileSync("docs/deployment.md", "utf8"))[1];
  execFileSync("sh", ["-ec", commands.replace("backups/monday.db", file)], {
    env: { ...process.env, DATABASE_URL: database },
  });
  expect(await execute(database, "SELECT version FROM sidecall_format LEFT JOIN orders ON true")).toEqual([
    { version: 1 },
  ]);
  await app.restart();
  expect((await app.rpc.listSessions({})).sessions.map(({ title }) => title).sort()).toEqual([
    "Renamed",
    "pay",
    "talk",
  ]);
}, 60_000);

test("an untrusted certificate is explained", async () => {
  const file = temporaryDatabase(null);
  const flags = [
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-subj",
    "/CN=localhost",
    "-keyout",
    file,
    "-out",
    `${file}.crt`,
  ];
  execFileSync(ensureProgram("openssl", "openssl"), ["req", ...flags], { stdio: "ignore" });
  const [key, cert] = [file, `${file}.crt`].map((path) => readFileSync(path));
  // The client gives up during the handshake, which is as far as this server goes.
  const server = createServer((socket) =>
    socket.once("data", () =>
      socket.write("S", () => new TLSSocket(socket, { isServer: true, key, cert }).on("error", () => {})),
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const database = `postgres://ann:hunter2@127.0.0.1:${server.address().port}/chat?sslmode=require`;
  const { message } = await (await startApp(fine, { database })).sidecall.ready().catch((error) => error);
  expect(message).toMatch(
    /self.signed certificate\. The server's certificate is not trusted.*sslrootcert=.*sslmode=no-verify/,
  );
  expect(message).not.toContain("hunter2");
});

test("an event that commits late, with an early number, is not skipped", async () => {
  const app = await startApp(fine);
  const other = await startApp(fine, { database: app.database });
  const [slow, quick] = [await app.ask("slow"), await other.ask("quick")];
  const feed = await adminOf(other, EventService);
  const start = await readFeed(feed);
  // Holds one session's commit after it has drawn its event's number.
  const holder = new pg.Client(app.database);
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query(`SELECT pg_advisory_lock(13);
    CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(13); RETURN NULL; END';
    CREATE TRIGGER hold AFTER INSERT ON sidecall_events FOR EACH ROW WHEN (new.session = '${slow.sessionId}') EXECUTE FUNCTION hold()`);
  const held = app.rpc.renameSession({ sessionId: slow.sessionId, title: "late" });
  await expect
    .poll(async () => (await holder.query("SELECT FROM pg_locks WHERE objid = 13 AND NOT granted")).rowCount)
    .toBe(1);
  await other.rpc.renameSession({ sessionId: quick.sessionId, title: "early" });
  const first = await readFeed(feed, start.cursor);
  await holder.query("SELECT pg_advisory_unlock(13)");
  await held;
  const second = await readFeed(feed, first.cursor);
  expect([first, second].map(({ events }) => events.map(({ kind }) => kind.value))).toEqual([["early"], ["late"]]);
});
