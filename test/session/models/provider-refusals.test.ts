// What providers refuse in a request's content, and what they need in it, through the real packages.
import { describe, expect, test } from "vitest";
import { anthropic, openaiCompatible } from "../../providers/index.js";
import {
  createAmazonBedrock,
  createAnthropic,
  createGateway,
  createOpenAICompatible,
  createOpenRouter,
} from "../../providers/packages.js";
import { cartAdd, cartRead, startApp } from "../app.js";
import { skipPauses, startWithProvider } from "../remote-model.js";

const png = (name) => Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), Buffer.from(name)]);
const holds = (body, data) => JSON.stringify(body).includes(data.toString("base64"));
const refuse = (status, error) =>
  Response.json(typeof error === "string" ? { error: { message: error } } : error, { status });

const probeTokens = 16;

/** A server that answers "Fine.", unless `judge` gives a refusal. It keeps the requests that are no probes. */
async function startJudged(judge, agent = {}) {
  const [answered, refused] = [[], []];
  const fetch = async (_url, init) => {
    const body = JSON.parse(init.body);
    const refusal = judge(body);
    if (body.max_tokens !== probeTokens) (refusal ? refused : answered).push(body);
    if (refusal) return refusal;
    const { content, ending } = openaiCompatible.stream({ id: "id", body, answer: { text: "Fine." } });
    return new Response([...content, ...ending].join(""));
  };
  const model = createOpenAICompatible({ name: "local", baseURL: "http://127.0.0.1", fetch })("small");
  const app = await startApp({ model, ...agent });
  return { app, answered, refused, last: () => JSON.stringify(answered.at(-1)), say: sayIn(app) };
}

function sayIn(app) {
  return async (text, files = {}) => {
    const attachmentIds = [];
    for (const [name, data] of Object.entries(files)) {
      attachmentIds.push((await app.rpc.uploadAttachment({ sessionKey: "key", name, data })).attachment.id);
    }
    const { sessionId, turn } = await app.ask(text, { sessionKey: "key", attachmentIds });
    return { ...turn, sessionId };
  };
}

describe("a prompt that is too long", () => {
  test.each([
    [
      "xAI",
      400,
      {
        code: "Client specified an invalid argument",
        error: "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
      },
    ],
    ["Groq", 400, "Please reduce the length of the messages or completion."],
    ["Groq's allowance", 413, "Request too large for model on tokens per minute (TPM): Limit 6000, Requested 14368"],
    ["OpenAI's allowance", 429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 342389."],
    ["a proxy", 413, {}],
    ["a code in the body", 400, { error: { message: "Invalid request.", code: "context_length_exceeded" } }],
    [
      "llama.cpp",
      400,
      {
        error: {
          code: 400,
          message: "request (4200 tokens) exceeds the available context size (4096 tokens), try increasing it",
          type: "exceed_context_size_error",
        },
      },
    ],
    ["Kimi", 400, "Your request exceeded model token limit: 8192"],
    ["words that nobody knows", 400, "Zu viel."],
  ])("is summarized when %s says so", async (_, status, error) => {
    const { say, last, refused } = await startJudged(
      ({ messages }) => JSON.stringify(messages).length > 6_000 && refuse(status, error),
    );
    for (let turn = 0; turn < 12; turn++) expect((await say(`m${turn} `.padEnd(900, "."))).text).toBe("Fine.");
    expect(last()).toMatch(/put this summary.*m11/);
    expect(refused.length).toBeLessThan(12);
  });

  test("is told from an outage when the server only ever says 500", async () => {
    let isDown = false;
    const { app, say, last, refused } = await startJudged(
      ({ messages }) => (isDown || JSON.stringify(messages).length > 12_000) && refuse(500, "Internal error."),
    );
    skipPauses(app);
    for (let turn = 0; turn < 7; turn++) expect((await say(`m${turn} `.padEnd(2_500, "."))).text).toBe("Fine.");
    expect(last()).toMatch(/put this summary.*m6/);
    [isDown, refused.length] = [true, 0];
    expect((await say("hi")).errorMessage).toMatch(/failed to answer/);
    expect(refused).toHaveLength(3);
  });

  test("by one result or file is cut until it fits, and by one message fails only that turn", async () => {
    const tooLong = ({ messages }) => JSON.stringify(messages).length > 12_000 && refuse(400, "context size exceeded");
    const { say, last } = await startJudged(tooLong);
    await say("I am Ann.");
    expect((await say("Read this", { long: Buffer.from("x".repeat(100_000)) })).text).toBe("Fine.");
    expect(last()).toMatch(/I am Ann.*x{6000}.*Cut here/);
    expect((await say("y".repeat(50_000))).errorMessage).toMatch(/too long/);
    expect((await say("hi")).text).toBe("Fine.");
  });
});

test.each([
  ["names it", "'max_tokens' is too large: 8192. This model's maximum context length is 4096 tokens", 1],
  ["does not", "Nein.", 2],
])("the default limit on output is dropped for a small model that %s", async (_, words, refusals) => {
  const judge = (body) => body.max_tokens > 4_096 && refuse(400, words);
  const { say, refused } = await startJudged(judge);
  for (const text of ["hi", "again"]) expect((await say(text)).text).toBe("Fine.");
  expect(refused).toHaveLength(refusals);
  const own = await startJudged(judge, { modelOptions: { maxOutputTokens: 5_000 } });
  expect((await own.say("hi")).errorMessage).not.toBe("");
});

test.each([400, 404])("a %i that passes hides no image", async (status) => {
  let faults = 0;
  const { say, answered } = await startJudged(() => faults-- > 0 && refuse(status, "Oops."));
  await say("look", { photo: png("one") });
  for (const count of [1, 2, 0]) {
    faults = count;
    await say("and now?");
  }
  // Only the step that was refused twice guessed that the image was at fault.
  expect(answered.map((body) => holds(body, png("one")))).toEqual([true, true, false, true]);
});

test.each(["Could not process image", "Nein."])('a photo that is refused with "%s" takes no other', async (words) => {
  const [old, good, bad, worse] = ["old", "good", "bad", "worse"].map(png);
  const { app, say, answered } = await startJudged(
    (body) => (holds(body, bad) || holds(body, worse)) && refuse(400, words),
  );
  await say("one", { old });
  await say("two", { bad, good, worse });
  const { sessionId } = await say("three");
  expect(answered.slice(1).map((body) => holds(body, old) && holds(body, good))).toEqual([true, true]);
  const notices = (await app.lines(sessionId)).filter((line) => line.startsWith("notice"));
  expect(notices).toEqual(["notice: The model cannot read bad, worse, so it answered without."]);
});

const photos = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`p${index}`, png(`photo ${index}`)]));
const photosIn = (body) => Object.keys(photos).filter((name) => holds(body, photos[name]));

test.each([
  ["Could not process image", ["p3", "p8"]],
  ["Could not process image", ["p0", "p2", "p4", "p5", "p9"]],
  ["Nein.", ["p1", "p4", "p6"]],
])('of ten photos, those that are refused with "%s" are found: %j', async (words, bad) => {
  const { say, answered } = await startJudged(
    (body) => photosIn(body).some((name) => bad.includes(name)) && refuse(400, words),
  );
  await say("look", photos);
  await say("again");
  const good = Object.keys(photos).filter((name) => !bad.includes(name));
  expect(answered.map(photosIn)).toEqual([good, good]);
});

test("a model that takes only so many images keeps the newest", async () => {
  const { say, answered } = await startJudged(
    (body) => photosIn(body).length > 2 && refuse(400, "At most 2 image(s) may be provided in one request."),
  );
  for (const name of ["p0", "p1", "p2", "p3"]) await say("look", { [name]: photos[name] });
  expect(answered.map((body) => photosIn(body).join())).toEqual(["p0", "p0,p1", "p1,p2", "p2,p3"]);
});

test("a refusal that names an image, and passes, hides none", async () => {
  let faults = 1;
  const { say, answered } = await startJudged(() => faults-- > 0 && refuse(400, "Timeout while processing image"));
  await say("look", { p0: photos.p0 });
  expect(answered.map(photosIn)).toEqual([["p0"]]);
});

test("a refusal that speaks of a file, and has another cure, hides no image from later steps", async () => {
  let isStrict = true;
  const { say, answered } = await startJudged(
    (body) => isStrict && body.max_tokens > 4_096 && refuse(400, "Not allowed by the config file."),
  );
  await say("look", { p0: photos.p0 });
  isStrict = false;
  await say("and now?");
  expect(photosIn(answered.at(-1))).toEqual(["p0"]);
});

test.each([2, 3, 4])("%i unexplained refusals at each of two steps cost no later step anything", async (count) => {
  let faults = 0;
  const { say, last } = await startJudged(() => faults-- > 0 && refuse(400, "Oops."));
  for (const text of ["I am Ann.", "I like boots."]) await say(text);
  for (const times of [count, count, 0]) {
    faults = times;
    await say("and now?");
  }
  expect(last()).toMatch(/^(?!.*summary).*I am Ann.*I like boots/);
});

test.each([
  ["Azure", 400, { error: { message: "The response was filtered.", code: "content_filter" } }, 1],
  ["OpenRouter", 403, 'This model requires moderation on OpenAI. Your input was flagged for "violence".', 1],
  ["words that nobody knows", 400, "Nein.", undefined],
])("a message that %s refuses fails no later one", async (_, status, error, refusals) => {
  const { say, last, refused } = await startJudged(
    (body) => JSON.stringify(body).includes("rude") && refuse(status, error),
  );
  await say("I am Ann.");
  expect((await say("Something rude")).errorMessage).toMatch(/refused/);
  for (const text of ["Sorry.", "Hello."]) expect((await say(text)).text).toBe("Fine.");
  expect(last()).toMatch(/I am Ann.*left out a message.*Sorry.*Hello/);
  if (refusals) expect(refused).toHaveLength(refusals);
});

test("Claude keeps its thinking while the page changes, and gives it up once when the tools do", async () => {
  const thought = { reasoning: "Hm.", text: "Fine." };
  const replies = [{ reasoning: "Hm.", calls: [{ name: "cart_read", input: {} }] }, thought, thought, thought, thought];
  const { app, remote, refusals } = await startWithProvider(anthropic, replies);
  const page = (path, tools = [cartRead, cartAdd]) => ({
    manifest: { tools: tools.map(({ name }) => ({ name })), context: [{ name: "path", valueJson: `"${path}"` }] },
    wait: true,
  });
  const { sessionId, turn } = await app.ask("one", page("/a"));
  const result = { callId: turn.pendingCalls[0].callId, outcome: { case: "text", value: "x" } };
  await app.rpc.submitToolResult({ sessionId, ...result, ...page("/b") });
  await app.ask("two", { sessionId, ...page("/c") });
  expect([refusals(), JSON.stringify(remote.requests[2].body).match(/"signature"/g).length]).toEqual([[], 2]);
  for (const text of ["three", "four"]) {
    expect((await app.ask(text, { sessionId, ...page("/d", [cartRead]) })).turn.text).toBe("Fine.");
  }
  expect(refusals()).toEqual([expect.stringContaining("different conversation")]);
});

/** The body that a package sends for one message, which is then refused for its key. */
async function bodyOf(create, modelId, { files = {}, ...agent } = {}) {
  const bodies = [];
  const fetch = async (_url, init) => {
    bodies.push(JSON.parse(init.body));
    return refuse(401, "No.");
  };
  const model = create({ baseURL: "http://127.0.0.1", apiKey: "key", region: "local", fetch })(modelId);
  await sayIn(await startApp({ model, instructions: "Sell boots.", ...agent }))(
    Object.keys(files).length > 0 ? "" : "hi",
    files,
  );
  return bodies[0];
}

test.each([
  ["claude-sonnet-5-5", createAnthropic, 2],
  ["anthropic/claude-sonnet-5.5", createOpenRouter, 2],
  ["anthropic/claude-opus-5.5", createGateway, 2],
  ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", createAmazonBedrock, 2],
  ["anthropic.claude-3-haiku-20240307-v1:0", createAmazonBedrock, 0],
  ["us.deepseek.r1-v1:0", createAmazonBedrock, 0],
  ["openai/gpt-5", createOpenRouter, 0],
])("%s is sent the cache marks that it needs", async (modelId, create, count) => {
  const marks = JSON.stringify(await bodyOf(create, modelId)).match(/"(cache_control|cacheControl|cachePoint)"/g);
  expect(marks ?? []).toHaveLength(count);
});

test("an agent that asks for caching itself gets no marks of ours", async () => {
  const modelOptions = { providerOptions: { anthropic: { cacheControl: { type: "ephemeral", ttl: "1h" } } } };
  const body = await bodyOf(createAnthropic, "claude-sonnet-5-5", { modelOptions });
  expect(JSON.stringify(body).match(/"cache_control"/g)).toHaveLength(1);
});

test("Bedrock gets text beside PDFs, and names that it takes, no two alike", async () => {
  const names = ["John's résumé  #1.pdf", "John's résumé  #1.PDF", "報告.pdf"];
  const files = Object.fromEntries(names.map((name) => [name, Buffer.from(`%PDF-1.4 ${name}`)]));
  const [{ content }] = (await bodyOf(createAmazonBedrock, "amazon.nova-pro-v1:0", { files })).messages;
  const sent = content.flatMap(({ document }) => document?.name ?? []);
  expect(new Set(sent.filter((name) => /^[a-zA-Z0-9()[\]-]+$/.test(name))).size).toBe(3);
  expect(content.some(({ text }) => text?.trim())).toBe(true);
});
