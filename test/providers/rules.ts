import { ok } from "node:assert";
import type { Conversation, Entry, Provider, Step } from "./provider.js";

/** Throws if the provider would refuse this request with a 400. */
export function checkRequest(provider: Provider, body: unknown, earlier: Step[]): void {
  const { tools, entries } = provider.read(body);
  checkUnicode(body);
  checkTools(provider, tools);
  checkCalls(provider, entries);
  provider.check?.(body, earlier);
  checkSignatureReturned(provider, body, earlier.at(-1));
}

function checkUnicode(value: unknown): void {
  if (typeof value === "string") ok(value.isWellFormed(), "The request body is not valid JSON: lone surrogate");
  else if (value && typeof value === "object") Object.values(value).forEach(checkUnicode);
}

function checkTools(provider: Provider, tools: Conversation["tools"]): void {
  ok(new Set(tools.map(({ name }) => name)).size === tools.length, "Tool names must be unique");
  for (const { name, schema } of tools) {
    ok(provider.toolNamePattern.test(name), `Invalid tool name '${name}'`);
    const isUnion = schema.anyOf || schema.oneOf || schema.allOf;
    ok(schema.type === "object" && !isUnion, `The schema of '${name}' must be a plain object at the top level`);
    const members = Object.keys(Object(schema).properties ?? {});
    ok(
      members.every((member) => /^[\w.-]{1,64}$/.test(member)),
      `A property key of '${name}' is illegal`,
    );
    checkSchema(name, schema as never);
  }
}

/** Each of these is refused by at least one provider. */
function checkSchema(name: string, { type, items, required = [], properties = {}, anyOf = [], pattern }): void {
  const isArray = [type].flat().includes("array");
  ok(!isArray || (typeof items === "object" && !Array.isArray(items)), `An array in '${name}' needs one items schema`);
  ok(
    required.every((member) => member in properties),
    `A required property of '${name}' is not defined`,
  );
  ok(new RegExp(pattern, "u"));
  for (const each of [...Object.values(properties), ...anyOf, ...(items ? [items] : [])])
    checkSchema(name, each as never);
}

function checkCalls(provider: Provider, entries: Entry[]): void {
  const seen = new Set<string>();
  const unanswered = new Set<string>();
  const checkAllAnswered = () => ok(unanswered.size === 0, `No result directly after call ${[...unanswered]}`);

  for (const [index, entry] of entries.entries()) {
    if (entry.type === "result") {
      ok(unanswered.delete(entry.id), `No call directly before result ${entry.id}`);
      continue;
    }
    const isParallelCall = entry.type === "call" && entries[index - 1]?.type === "call";
    if (!isParallelCall) checkAllAnswered();
    if (entry.type === "call") {
      ok(provider.toolNamePattern.test(entry.name), `Invalid tool name '${entry.name}'`);
      ok(provider.callIdPattern.test(entry.id), `Invalid call id '${entry.id}'`);
      ok(!seen.has(entry.id), `Duplicate call id '${entry.id}'`);
      seen.add(entry.id);
      unanswered.add(entry.id);
    }
  }
  checkAllAnswered();
}

// Stricter than the real APIs. The packages hide a lost signature, by dropping the reasoning or sending a
// placeholder, and the model then goes on without its own thoughts. A test should see that.
function checkSignatureReturned(provider: Provider, body: unknown, last: Step | undefined): void {
  const signature = last && provider.signatureOf?.(last);
  if (!signature) return;
  const now = provider.read(body).entries;
  const before = provider.read(last.body).entries;
  const continuesStep = now.at(-1)?.type === "result" && now.length > before.length;
  ok(!continuesStep || JSON.stringify(body).includes(signature), "The last step's signature did not come back");
}
