// What a release stored must open in every later one. Add a folder for each new format, and never edit an old one:
// NEW_FORMAT=2 npx vitest run --project source --project postgres test/storage/formats
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { toJson } from "@bufbuild/protobuf";
import { KeyService, SessionSchema } from "sidecall/protocol";
import { expect, test } from "vitest";
import { execute, isPostgres, temporaryDatabase } from "../database.js";
import { clientOf, refusal, skipTime, startApp } from "../session/app.js";
import { agentPayingInto, longAnswer, paymentsIn } from "./agent.js";
import { temporaryLedger } from "./processes.js";
import { writeFormat } from "./write-format.js";

const { NEW_FORMAT } = process.env;
const stemOf = (version, database) => `test/storage/formats/${version}/${isPostgres(database) ? "postgres" : "sqlite"}`;

test.each(NEW_FORMAT ? [NEW_FORMAT] : readdirSync("test/storage/formats"))(
  "stored format %s opens whole, and its sessions go on",
  async (version) => {
    const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
    const stem = stemOf(version, database);
    if (NEW_FORMAT) await writeFormat(temporaryDatabase(), stem);
    if (isPostgres(database)) await execute(database, readFileSync(`${stem}.sql`, "utf8"));
    else copyFileSync(`${stem}.bin`, database);
    const { time, deletedId, attachmentId, tokens, sessions } = JSON.parse(readFileSync(`${stem}.json`, "utf8"));
    const { finished, waiting, crashed } = sessions;
    // Back to before it was made, so that nothing is overdue yet.
    skipTime(time - 60_000 - Date.now());
    const app = await startApp(agentPayingInto(ledger), { database });

    for (const expected of Object.values(sessions)) {
      expect(toJson(SessionSchema, await app.session(expected.id))).toMatchObject(expected);
    }
    expect(await refusal(app.session(deletedId))).toMatch(/^NotFound/);
    expect(await refusal(app.as("bob").getSession({ sessionId: finished.id }))).toMatch(/^NotFound/);
    expect(await app.ask("pay", { requestId: "finished" })).toMatchObject({
      sessionId: finished.id,
      cursor: finished.cursor,
    });
    expect((await app.rpc.listSessions({})).sessions.map(({ title }) => title)).toEqual(["talk", "pay", "Renamed"]);
    const { data } = await app.rpc.getAttachment({ sessionId: finished.id, attachmentId });
    expect(Buffer.from(data).toString()).toBe("Size 42");
    const [live, revoked] = tokens.map((token) => clientOf(app.url, `Bearer ${token}`, true, KeyService));
    expect((await live.listKeys({})).keys).toHaveLength(2);
    expect(await refusal(revoked.listKeys({}))).toMatch(/revoked/);

    await app.skip(90_000);
    await app.untilLines(crashed.id, ["user: talk", `assistant: ${longAnswer}`]);
    const { callId } = waiting.items.at(-1).toolCall;
    await app.rpc.decideApproval({ sessionId: waiting.id, callId, approved: true, wait: true });
    expect(paymentsIn(ledger)).toBe(1);
    expect((await app.ask("hello", { sessionId: finished.id })).turn.text).toBe("All done");
    expect(app.logged).toEqual([]);
  },
);
