import { create, type DescField, type DescMessage, fromJson, ScalarType, toJson } from "@bufbuild/protobuf";
import fc from "fast-check";
import { expect, test } from "vitest";
import methods from "../../gen/ts/sidecall/v1/session_service_light.js";
import { SendMessageRequestSchema, SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { fromProtoJson, toProtoJson } from "./proto-json.js";

const scalars = {
  [ScalarType.STRING]: fc.string({ unit: "binary", maxLength: 5 }),
  [ScalarType.UINT32]: fc.integer({ min: 0, max: 2 ** 32 - 1 }),
  [ScalarType.DOUBLE]: fc.double({ min: 0, max: 1, noNaN: true }),
  [ScalarType.BOOL]: fc.boolean(),
  [ScalarType.BYTES]: fc.uint8Array(),
};

function anyField(field: DescField) {
  const value = field.message
    ? anyMessage(field.message)
    : field.enum
      ? fc.constantFrom(99, ...field.enum.values.map(({ number }) => number))
      : scalars[field.scalar];
  return field.fieldKind === "list" ? fc.array(value, { maxLength: 3 }) : value;
}

/** Any value that `create` takes for this message. */
function anyMessage(message: DescMessage) {
  if (message.typeName === "google.protobuf.Timestamp") {
    return fc.record({ seconds: fc.bigInt(-62135596800n, 253402300799n), nanos: fc.nat(999_999_999) });
  }
  const members = message.members.map((member) => [
    member.localName,
    member.kind === "field"
      ? anyField(member)
      : fc.oneof(
          fc.constant({ case: undefined }),
          ...member.fields.map((field) => fc.record({ case: fc.constant(field.localName), value: anyField(field) })),
        ),
  ]);
  return fc.record(Object.fromEntries(members), { requiredKeys: [] });
}

function plain(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== "object" || value instanceof Uint8Array) return value;
  const members = Object.entries(value).filter(([key]) => key !== "$typeName");
  return Object.fromEntries(members.map(([key, member]) => [key, plain(member)]));
}

const overTheWire = (json: unknown) => JSON.parse(JSON.stringify(json));

const forPages = SessionService.methods.filter(({ localName }) => localName in methods);

test.for(forPages)("$name is written and read as protobuf-es would", ({ localName, input, output }) => {
  fc.assert(
    fc.property(anyMessage(input), (request) => {
      expect(fromJson(input, overTheWire(toProtoJson(request)))).toEqual(create(input, request));
    }),
    { seed: 1 },
  );
  const options = fc.record({ alwaysEmitImplicit: fc.boolean(), enumAsInteger: fc.boolean() });
  fc.assert(
    fc.property(anyMessage(output), options, (response, options) => {
      const json = overTheWire(toJson(output, create(output, response), options));
      expect(fromProtoJson(methods[localName].response, json)).toEqual(plain(fromJson(output, json)));
    }),
    { seed: 1 },
  );
});

test("nulls, and the fields, events and enum values of a later version, are skipped", () => {
  const item = { id: 1, state: "ITEM_STATE_LATER", hologram: {}, createTime: null, message: null, requestId: null };
  const json = { update: { later: 1, events: [{ later: {} }, { item }], snapshot: null } };
  const expected = fromJson(SessionService.method.poll.output, json, { ignoreUnknownFields: true });
  expect(fromProtoJson(methods.poll.response, json)).toEqual(plain(expected));
});

test("half a character is replaced, as it is in binary", () => {
  expect(fromJson(SendMessageRequestSchema, overTheWire(toProtoJson({ text: "a\ud83d" }))).text).toBe("a\ufffd");
});
