// What a release stored must open in every later one. Add a folder for each new format, and never edit an old one.
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { toJson } from "@bufbuild/protobuf";
import { SessionSchema } from "sidecall/protocol";
import { expect, test } from "vitest";
import { execute, isPostgres, temporaryDatabase } from "../database.js";
import { refusal, skipTime, startApp } from "../session/app.js";
import { agentPayingInto, longAnswer, paymentsIn } from "./agent.js";
import { temporaryLedger } from "./processes.js";

test.each(readdirSync("test/storage/formats"))(
  "stored format %s opens whole, and its sessions go on",
  async (version) => {
    const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
    const stem = `test/storage/formats/${version}/${isPostgres(database) ? "postgres" : "sqlite"}`;
    if (isPostgres(database)) await execute(database, readFileSync(`${stem}.sql`, "utf8"));
    else copyFileSync(`${stem}.bin`, database);
    const { time, deletedId, sessions } = JSON.parse(readFileSync(`${stem}.json`, "utf8"));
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

    await app.skip(90_000);
    await app.untilLines(crashed.id, ["user: talk", `assistant: ${longAnswer}`]);
    const { callId } = waiting.items.at(-1).toolCall;
    await app.rpc.decideApproval({ sessionId: waiting.id, callId, approved: true, wait: true });
    expect(paymentsIn(ledger)).toBe(1);
    expect((await app.ask("hello", { sessionId: finished.id })).turn.text).toBe("All done");
    expect(app.logged).toEqual([]);
  },
);
