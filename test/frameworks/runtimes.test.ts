import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { run, serve } from "../packaging/commands.js";
import { writeExample } from "../packaging/example.js";
import { packForTests } from "../packaging/pack.js";
import { clientOf } from "../session/app.js";
import { admitVisitors, expectEmbed, expectLimitByAddress, expectStreamedTurn } from "./checks.js";

vi.setConfig({ hookTimeout: 900_000, testTimeout: 90_000 });

const { home, tarball, install } = packForTests();
const app = mkdtempSync(join(home, "runtimes-"));
const bin = (name: string) => join(app, "node_modules/.bin", name);
const embed = join(app, "node_modules/sidecall/dist/embed.js");

vi.stubEnv("DO_NOT_TRACK", "1");
vi.stubEnv("DENO_NO_UPDATE_CHECK", "1");
vi.stubEnv("DENO_DIR", join(home, "deno"));

beforeAll(() => install(app, [tarball, "zod", "bun@1", "deno@2"]));

/** A new folder with a page's files, and so with a database of its own. */
function folderWith(page: string) {
  const folder = mkdtempSync(join(app, "example-"));
  writeExample(folder, page);
  return folder;
}

describe.for([
  ["bun", [bin("bun")]],
  ["deno", [bin("deno"), "run", "--allow-all", "--sloppy-imports"]],
])("on %s", ([runtime, command]) => {
  test("the README's server streams a turn, and Node reads what it stored", async () => {
    const folder = folderWith("README.md");
    const url = await serve(folder, await freePort(), [...command, "server.ts"]);
    await expectStreamedTurn(url);
    await expectEmbed(url, embed);

    const [{ id }] = (await clientOf(`${url}/assistant`, "").listSessions({})).sessions;
    const { stdout } = await run(folder, [bin("sidecall"), "export", id, "--db", "sidecall.db"]);
    expect(stdout).toContain("I need boots");
  });

  test("the recipe streams a turn, limits visitors by address, and keeps files until their session is deleted", async () => {
    const folder = folderWith("docs/frameworks.md");
    admitVisitors(folder);
    const url = await serve(folder, await freePort(), [...command, `${runtime}.js`]);
    await expectStreamedTurn(url);
    await expectLimitByAddress(url);

    const rpc = clientOf(`${url}/assistant`, "");
    const data = new Uint8Array(Buffer.alloc(1_500_000, "%PDF-1.7\n"));
    const { attachment } = await rpc.uploadAttachment({ sessionKey: "files", name: "a.pdf", data });
    const { sessionId } = await rpc.sendMessage({ sessionKey: "files", attachmentIds: [attachment.id], wait: true });
    const read = () => rpc.getAttachment({ sessionId, attachmentId: attachment.id });
    expect(Buffer.compare((await read()).data, data)).toBe(0);
    await rpc.deleteSession({ sessionId });
    await expect(read()).rejects.toThrow("names no session of yours");
  });
});
