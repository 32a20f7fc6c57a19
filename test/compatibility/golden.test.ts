// The files in golden/ were written once, by the release that names their folder. They are never written again.
import { readdirSync, readFileSync } from "node:fs";
import { create, type DescOneof, fromBinary, fromJsonString, toJson } from "@bufbuild/protobuf";
import { EventSchema, ItemSchema, SessionSchema, UpdateSchema, WidgetPatchSchema } from "sidecall/protocol";
import { describe, expect, test } from "vitest";
import { createView } from "../../sdk/client/view.js";
import { applyEvents, type Timeline } from "../../sdk/timeline/reducer.js";

const golden = new URL("golden/", import.meta.url);
const releases = readdirSync(golden);
const read = (release: string, file: string) => readFileSync(new URL(`${release}/${file}`, golden));

const logs = {
  binary: (release: string) => fromBinary(UpdateSchema, read(release, "log.binpb")).events,
  JSON: (release: string) => fromJsonString(UpdateSchema, read(release, "log.json").toString()).events,
};

const asJson = (timeline: Timeline) => toJson(SessionSchema, create(SessionSchema, timeline));

describe.for(releases)("the log of release %s", (release) => {
  const timeline = JSON.parse(read(release, "timeline.json").toString());

  test.for(Object.keys(logs))("folds from %s to the same timeline, wherever it is split", (codec) => {
    const events = logs[codec](release);
    for (let split = 0; split <= events.length; split++) {
      const before = applyEvents({ items: [] }, events.slice(0, split));
      expect(asJson(applyEvents(before, events.slice(split)))).toEqual(timeline);
    }
  });

  test("holds the same events in binary as in JSON", () => {
    expect(logs.binary(release)).toEqual(logs.JSON(release));
  });

  test("gives the page the same items", () => {
    const { items } = applyEvents({ items: [] }, logs.binary(release));
    // An item may gain members.
    expect(createView()(items)).toMatchObject(JSON.parse(read(release, "view.json").toString()));
  });
});

test("the logs hold every kind of event, item and patch that the protocol has", () => {
  const kinds = releases.flatMap(logs.binary).map((event) => event.kind);
  const valuesOf = (name: string) => kinds.filter((kind) => kind.case === name).map((kind) => kind.value);
  const namesIn = ({ fields }: DescOneof) => new Set(fields.map((field) => field.localName));
  expect(new Set(kinds.map((kind) => kind.case))).toEqual(namesIn(EventSchema.oneofs[0]));
  expect(new Set(valuesOf("item").map((item) => item.content.case))).toEqual(namesIn(ItemSchema.oneofs[0]));
  expect(new Set(valuesOf("patch").map((patch) => patch.change.case))).toEqual(namesIn(WidgetPatchSchema.oneofs[0]));
});
