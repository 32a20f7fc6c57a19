import { create } from "@bufbuild/protobuf";
import { type Mention, MentionSchema } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { isJsonObject } from "../../sdk/contract/schema.js";
import { Blocked, type Screen } from "../access/guards.js";
import { parseExact } from "../exact-json.js";
import { parseJson, stringifyJson } from "../json.js";
import { InvalidValue } from "../refusal.js";
import { checkSize, required } from "./checks.js";

export function checkMentions(mentions: readonly Mention[]): void {
  if (mentions.length > limits.messageMentions) {
    throw new InvalidValue(`${mentions.length} mentions are over the limit of ${limits.messageMentions}`);
  }
  const all = mentions.map(({ type, id, text, dataJson }) => type + id + text + dataJson);
  checkSize("mentions", all.join(""), limits.mentionsBytes);
  for (const [index, mention] of mentions.entries()) {
    for (const field of ["type", "id", "text"] as const) required(`mentions[${index}].${field}`, mention[field]);
    const field = `mentions[${index}].data_json`;
    if (mention.dataJson && !isJsonObject(parseJson(field, mention.dataJson))) {
      throw new InvalidValue(`${field} must be a JSON object`);
    }
  }
}

/** The mention as the guards leave it. */
export async function screenMention(screen: Screen, { type, id, text, dataJson }: Mention): Promise<Mention> {
  const json = stringifyJson({ type, id, text, data: dataJson ? parseExact(dataJson) : undefined });
  const left = Object(parseExact(await screen({ kind: "mention", name: type, text: json, isJson: true })));
  const hasTexts = [left.type, left.id, left.text].every((each) => typeof each === "string");
  if (!hasTexts || !isJsonObject(left.data ?? {})) throw new Blocked("A mention in the message could not be sent.");
  const data = left.data ? stringifyJson(left.data) : "";
  return create(MentionSchema, { type: left.type, id: left.id, text: left.text, dataJson: data });
}
