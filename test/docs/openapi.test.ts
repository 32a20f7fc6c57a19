import { readFileSync } from "node:fs";
import { Validator } from "@cfworker/json-schema";
import { Validator as OpenApiValidator } from "@seriousme/openapi-schema-validator";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { cartAdd, cartRead, list, startApp } from "../session/app.js";

const text = readFileSync("docs/openapi.json", "utf8");
const { paths, components } = JSON.parse(text.replaceAll("#/components/schemas/", "#/$defs/"));

// The file leaves objects open, for later versions. Here a member that it does not declare is a fault.
for (const schema of Object.values<{ properties?: object }>(components.schemas)) {
  if (schema.properties) Object.assign(schema, { additionalProperties: false });
}

function faultsOf({ content }, type: string, value: unknown) {
  return new Validator({ ...content[type].schema, $defs: components.schemas }, "2020-12")
    .validate(value)
    .errors.map(({ instanceLocation, error }) => `${instanceLocation}: ${error}`);
}

test("the file is valid OpenAPI 3.1, and its references resolve", async () => {
  const validator = new OpenApiValidator();
  expect(await validator.validate(JSON.parse(text))).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
  expect(() => validator.resolveRefs()).not.toThrow();
});

test("no two headings of the reference page share an anchor", () => {
  const headings = readFileSync("docs/reference.md", "utf8").match(/(?<=^#+ ).*/gm) ?? [];
  expect(headings.filter((heading, index) => headings.indexOf(heading) !== index)).toEqual([]);
});

/** Calls operations as the file describes them, and holds each request and response to it. */
async function startCaller() {
  const model = scriptedModel(({ text, step }) => {
    if (step > 0) return "Done.";
    if (text === "list") return { widget: list, props: { title: "Boots" } };
    return text === "add" ? { call: cartAdd, input: { sku: "a" } } : "Hello.";
  });
  const app = await startApp(
    { model, tools: [{ ...cartAdd, approval: true }, cartRead], widgets: [list] },
    { authenticate: () => ({ userId: "ann", trusted: true }) },
  );
  const { token } = await app.sidecall.keys.create({ kind: "management" });
  return async (name: string, request: object, status: number | null = 200) => {
    const path = Object.keys(paths).find((each) => each.endsWith(`/${name}`));
    const { requestBody, responses, security } = paths[`${path}`].post;
    const [type] = Object.keys(requestBody.content);
    const isStream = type !== "application/json";
    expect(faultsOf(requestBody, type, request), name).toEqual([]);
    const json = Buffer.from(JSON.stringify(request));
    const response = await fetch(app.url + path, {
      method: "POST",
      headers: { "content-type": type, ...(security[0].management && { authorization: `Bearer ${token}` }) },
      body: isStream ? Buffer.concat([Buffer.from([0, 0, 0, 0, json.length]), json]) : json,
    });
    const body = isStream ? await firstMessage(response) : await response.json();
    if (status) expect(response.status, `${name}: ${body.message}`).toBe(status);
    const described = response.ok ? responses[200] : components.responses.Error;
    expect(faultsOf(described, `${response.headers.get("content-type")}`, body), name).toEqual([]);
    return body;
  };
}

async function firstMessage({ body }) {
  let bytes = Buffer.alloc(0);
  for await (const chunk of body) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length >= 5 && bytes.length >= 5 + bytes.readUInt32BE(1)) break;
  }
  return JSON.parse(`${bytes.subarray(5, 5 + bytes.readUInt32BE(1))}`);
}

test("real requests and responses fit the file", async () => {
  const call = await startCaller();
  const { userTag } = await call("GetUser", {});
  const manifest = { tools: [{ name: "cart.add" }], widgets: ["List"], context: [{ name: "a", valueJson: "1" }] };
  const { sessionId, turn } = await call("SendMessage", { text: "add", wait: true, manifest, userTag });
  const claim = { sessionId, callId: turn.pendingCalls[0].callId, claimId: "c" };
  await call("ReserveToolCall", { ...claim, claimId: "early" });
  await call("ReleaseToolCall", { ...claim, claimId: "early" });
  await call("DecideApproval", { ...claim, approved: true });
  await call("ClaimToolCall", claim);
  await call("SubmitToolResult", { ...claim, json: '{"count":1}', wait: true });

  const { partId } = await call("UploadAttachmentPart", { sessionId, data: btoa("one ") });
  const { attachment } = await call("UploadAttachment", { sessionId, name: "a", partIds: [partId], data: btoa("two") });
  await call("SendMessage", { sessionId, text: "list", attachmentIds: [attachment.id], wait: true });
  expect(await call("GetAttachment", { sessionId, attachmentId: attachment.id })).toMatchObject({
    data: btoa("one two"),
  });
  const itemId = (await call("ListItems", { sessionId })).items.find((item) => item.widget).id;
  await call("SetFeedback", { sessionId, itemId, feedback: { rating: "RATING_UP" } });
  await call("GetItem", { sessionId, itemId });
  await call("SendAction", { sessionId, widgetId: itemId, name: "pick", payloadJson: '{"sku":"a"}', wait: true });
  await call("Regenerate", { sessionId, wait: true });
  await call("Post", { sessionId, text: "Shipped.", notice: "By post." });
  await call("RenameSession", { sessionId, title: "Boots" });
  await call("UpdateManifest", { sessionId, manifest });
  await call("GetPrompt", { sessionId, stepId: 1 });
  for (const name of ["StopRun", "GetSession", "Poll", "Subscribe", "WatchSession", "ExportSession", "ListAgents"]) {
    await call(name, { sessionId });
  }

  const { key } = await call("CreateKey", { key: { kind: "KEY_KIND_SECRET" } });
  await call("RevokeKey", { keyId: key.id });
  for (const name of ["ListSessions", "FindSessions", "ListKeys", "ListEvents", "GetActivity"]) await call(name, {});
  await call("ExportUser", { userId: "ann" });
  await call("DeleteSession", { sessionId });
  await call("DeleteUser", { userId: "ann" });
});

test("each unary operation is served, and its errors fit the file", async () => {
  const call = await startCaller();
  await call("GetSession", { sessionId: "none" }, 404);
  const { details } = await call("ListSessions", { userTag: "other" }, 400);
  expect(details[0].debug).toEqual({ reason: "ERROR_REASON_USER_CHANGED" });
  for (const { post } of Object.values<{ post }>(paths)) {
    if (!post.requestBody.content["application/json"]) continue;
    const { message = "" } = await call(post.operationId, {}, null);
    expect(message).not.toContain("no such method");
  }
});
