import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { expect, test } from "vitest";
import { breakingChanges, contractsIn } from "../../sdk/protobuf/breaking.js";
import { buildImage, protoWith } from "./buf.js";

const source = `
  service S {
    rpc Pay(In) returns (Out) { option (sidecall.v1.tool) = {name: "pay", effect: TOOL_EFFECT_MUTATING}; }
  }
  message In { string a = 1; Inner inner = 2; oneof how { bool x = 3; bool y = 4; } }
  message Inner { int32 n = 1; }
  message Out { string b = 1; }
  message W { option (sidecall.v1.widget) = {}; Shown out = 1 [(buf.validate.field) = {required: true}]; message Shown {} message Pick { option (sidecall.v1.action) = {}; } }`;

const contractsOf = (body) =>
  contractsIn([...createFileRegistry(fromBinary(FileDescriptorSetSchema, buildImage(protoWith(body)))).files]);
const before = contractsOf(source);
const required = "[(buf.validate.field).required = true]";

test.each([
  ['name: "pay"', 'name: "buy"', 'Tool "pay": was renamed to "buy"'],
  [/option \(sidecall.v1.tool\).*};/, "", 'Tool "pay": was removed'],
  ["effect:", "mode: TOOL_MODE_BACKEND, effect:", 'Tool "pay": its mode changed from frontend to backend'],
  ["MUTATING", "READ_ONLY", 'Tool "pay": its effect was weakened from mutating to read-only'],
  ["effect:", "approval: false, effect:", 'Tool "pay": it no longer asks for approval'],
  ["effect:", "required_on_page: true, effect:", 'Tool "pay": it is now required on the page'],
  ["Pay(In)", "Other(Inner)", 'Tool "pay": its input changed from app.In to app.Inner'],
  ["string a = 1;", `string a = 1; string c = 9 ${required};`, 'Tool "pay": its input now requires app.In.c'],
  ["int32 n = 1", "int32 n = 1 [(buf.validate.field).int32.gt = 0]", 'Tool "pay": its input now requires app.Inner.n'],
  [
    "bool x",
    "option (buf.validate.oneof).required = true; bool x",
    'Tool "pay": its input now requires app.In.x or app.In.y',
  ],
  ["string b = 1", `string b = 1 ${required}`, 'Tool "pay": its output now requires app.Out.b'],
  ["widget) = {}", 'widget) = {name: "V"}', 'Widget "W": was renamed to "V"'],
  ["option (sidecall.v1.widget) = {};", "", 'Widget "W": was removed'],
  ["action) = {}", 'action) = {name: "choose"}', 'Widget "W": action "pick": was renamed to "choose"'],
  ["{required: true}", "{}", 'Widget "W": its props may now lack app.W.out'],
])("changing %s to %s is breaking", (from, to, change) => {
  expect(breakingChanges(before, contractsOf(source.replace(from, to)))).toEqual([change]);
});

test("additions and stricter consent are not breaking", () => {
  const next = source
    .replace("MUTATING", "SENSITIVE")
    .replace("rpc Pay", "rpc New(In) returns (Out) { option (sidecall.v1.tool) = {}; } rpc Pay")
    .replace("string a = 1;", `string a = 1; Added added = 9; message Added { string id = 1 ${required}; }`);
  expect(breakingChanges(before, contractsOf(next))).toEqual([]);
});
