import { scriptedModel } from "sidecall/testing";
import { expect, test, vi } from "vitest";
import { rowsIn } from "../../database.js";
import { paragraph, wordFile } from "../../office-files.js";
import { providers } from "../../providers/index.js";
import { listen, refusal, startApp } from "../app.js";
import { startKeyed, visitor } from "../keyed.js";
import { recordingModel } from "../models.js";
import { startWithProvider } from "../remote-model.js";

const png = Buffer.from("89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489", "hex");
const pdf = Buffer.from("%PDF-1.7\n%%EOF\n");
const notes = "Çağrı: 5 €\nsecond line\n";

async function upload({ rpc }, name, data, sessionKey = "key") {
  return (await rpc.uploadAttachment({ sessionKey, name, data: Buffer.from(data) })).attachment;
}

async function sendWith(app, files, text = "look") {
  const attachments = await Promise.all(Object.entries(files).map(([name, data]) => upload(app, name, data)));
  return app.ask(text, { sessionKey: "key", attachmentIds: attachments.map(({ id }) => id) });
}

test("a first message can be only files, which the model reads and only their owner can fetch", async () => {
  const app = await startApp({ model: scriptedModel(({ files }) => files.toSorted().join()) });
  const { sessionId, turn } = await sendWith(app, { "a.html": "<script>1</script>", "b.txt": png, "c.pdf": pdf }, "");
  expect(turn.text).toBe("a.html,b.txt,c.pdf");
  const { title, items } = await app.session(sessionId);
  const { attachments } = items[0].content.value;
  expect(title).toBe("a.html");
  expect(attachments.map(({ mediaType }) => mediaType)).toEqual(["text/plain", "image/png", "application/pdf"]);
  const request = { sessionId, attachmentId: attachments[1].id };
  expect(Buffer.from((await app.rpc.getAttachment(request)).data)).toEqual(png);
  const bob = app.as("bob");
  expect(await refusal(bob.getAttachment(request))).toMatch(/^NotFound/);
  expect(await refusal(bob.sendMessage({ sessionKey: "key", attachmentIds: [request.attachmentId] }))).toMatch(
    /is not in this session/,
  );
});

test("text reads the same however it was saved", async () => {
  const app = await startApp({ model: scriptedModel([]) });
  const utf16 = Buffer.from(`\uFEFF${notes}`, "utf16le");
  const { id } = await upload(app, "notes.txt", notes);
  for (const data of [
    `\uFEFF${notes}`,
    notes.replaceAll("\n", "\r\n"),
    notes.replaceAll("\n", "\r"),
    utf16,
    Buffer.from(utf16).swap16(),
  ]) {
    expect((await upload(app, "notes.txt", data)).id).toBe(id);
  }
});

test("a file that cannot be read, is too large or is not wanted is refused by name", async () => {
  const app = await startApp({ model: scriptedModel([]), attachments: ["text", "image"] });
  for (const [data, why] of [
    [Buffer.from("café", "latin1"), /save it as UTF-8/],
    [Buffer.from("plain", "utf16le"), /save it as UTF-8/],
    [Buffer.from("504b03041400", "hex"), /ZIP archives cannot be read/],
    [Buffer.from("PK\x03\x04\0word/document.xml"), /is a Word file/],
    ["", /is empty/],
    [pdf, /does not take PDFs/],
    ["a".repeat(300_000), /over the limit of 256 kB/],
    [Buffer.concat([png, Buffer.alloc(10 * 2 ** 20)]), /over the limit of 10 MB/],
  ]) {
    expect(await refusal(upload(app, "my file", data))).toMatch(
      new RegExp(`^InvalidArgument: my file .*${why.source}`),
    );
  }
});

test("a file may be larger than any other request, in JSON too", async () => {
  const app = await startApp({ model: scriptedModel([]) }, { binary: false });
  expect((await upload(app, "photo", Buffer.concat([png, Buffer.alloc(2 ** 21)]))).size).toBeGreaterThan(2 ** 21);
});

test("a file that is never sent goes after a day, and a sent one with its session", async () => {
  const app = await startApp({ model: scriptedModel([]) });
  const { sessionId } = await sendWith(app, { sent: png });
  await upload(app, "sent", png);
  await upload(app, "unsent", png);
  await app.skip(25 * 3_600_000);
  expect((await rowsIn(app.database, "attachments")).map(({ name }) => name)).toEqual(["sent"]);
  await app.rpc.deleteSession({ sessionId });
  expect([await rowsIn(app.database, "attachments"), await rowsIn(app.database, "listings")]).toEqual([[], []]);
});

test("a file that the model refuses gets a notice, and spoils neither the session nor other files", async () => {
  const scripted = recordingModel(["answered"]);
  const doStream = vi.fn(async (request) => {
    if (JSON.stringify(request.prompt).includes("application/pdf")) throw { statusCode: 400, message: "no PDFs" };
    return scripted.doStream(request);
  });
  const app = await startApp({ model: { ...scripted, doStream } });
  const { sessionId } = await sendWith(app, { "care.pdf": pdf, "boot.png": png, "notes.txt": notes });
  await app.ask("and now?", { sessionId });
  expect(await app.lines(sessionId)).toEqual([
    "user: look",
    "assistant: answered",
    "notice: The model cannot read care.pdf, so it answered without.",
    "user: and now?",
    "assistant: answered",
  ]);
  // The step, its repeat, a probe for each file, the step without the PDF, and the next turn.
  expect(doStream).toHaveBeenCalledTimes(6);
  expect(JSON.stringify(scripted.requests.at(-1).prompt)).toMatch(/cannot read.*care.pdf.*image\/png.*second line/);
});

test.each(providers.map((provider) => [provider.name, provider]))(
  "%s is sent a file's bytes, and no URL in a file or a message is fetched",
  async (_, provider) => {
    const fetched = vi.fn((_request, response) => response.end());
    const { url } = await listen(fetched);
    const { app, remote } = await startWithProvider(provider, [{ text: "A boot." }]);
    const { turn } = await sendWith(app, { [url]: png, "link.txt": url, "a.pdf": pdf }, url);
    expect(turn.text).toBe("A boot.");
    for (const data of [png, pdf]) expect(JSON.stringify(remote.requests[0].body)).toContain(data.toString("base64"));
    expect(fetched).not.toHaveBeenCalled();
  },
);

test("a file is in a prompt once, however often it is sent, and a message cannot hold more than a prompt", async () => {
  const model = recordingModel(["ok"]);
  const app = await startApp({ model });
  for (const text of ["one", "two", "three"]) await sendWith(app, { png }, text);
  expect(JSON.stringify(model.requests[2].prompt).match(/"type":"file"/g)).toHaveLength(1);
  const [a, b] = ["a", "b"].map((letter) => letter.repeat(160_000));
  expect(await refusal(sendWith(app, { a, b }))).toMatch(/sum of the text files is over the limit/);
});

test("an anonymous visitor may send files only if the agent says so", async () => {
  const model = scriptedModel([]);
  const uploadTo = async (agent) => {
    const { app, token } = await startKeyed({}, agent);
    return refusal(upload({ rpc: app.as(visitor(token)) }, "a.png", png));
  };
  expect(await uploadTo({ model })).toMatch(/does not take images/);
  expect(await uploadTo({ model, attachments: ["image"] })).toBe("not refused");
});

test("a client with no page uploads a Word file as its text, and is told why another file cannot go", async () => {
  const model = recordingModel(["ok"]);
  const overlay = (await startApp({ model })).overlay();
  const attachment = await overlay.upload(new File([await wordFile(paragraph("Size 42"))], "order.docx"));
  await overlay.send("look", { attachments: [attachment] });
  await overlay.whenIdle();
  expect(model.requests[0].prompt.at(-1).content[0].text).toContain('{"name":"order.docx","text":"Size 42"}');
  await expect(overlay.upload(new File(["\0\0\0\x18ftypheic"], "a.heic"))).rejects.toMatchObject({
    reason: "invalid",
    message: expect.stringMatching(/^a.heic cannot be sent. HEIC images cannot be read/),
  });
});
