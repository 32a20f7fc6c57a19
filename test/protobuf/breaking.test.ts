import { expect, test } from "vitest";
import { entriesInImage } from "../../server/breaking/from-protos.js";
import { breakingChanges } from "../../server/breaking/snapshot.js";
import { buildImage, fieldBehaviorProto, protoWith } from "./buf.js";

const required = "[(buf.validate.field).required = true]";
const mustChoose = "option (buf.validate.oneof).required = true;";

const source = `
  import "google/api/field_behavior.proto";
  service S {
    rpc Pay(In) returns (Out) { option (sidecall.v1.tool) = {name: "pay", effect: TOOL_EFFECT_MUTATING}; }
    rpc Look(Query) returns (Found) { option (sidecall.v1.tool) = {name: "look", mode: TOOL_MODE_BACKEND, show_result: true}; }
  }
  message In { string a = 1; Inner inner = 2; oneof how { bool x = 3; bool y = 4; } oneof to { ${mustChoose} bool p = 5; bool q = 6; } }
  message Inner { int32 n = 1; Size size = 2; }
  enum Size { SIZE_UNSPECIFIED = 0; SIZE_SMALL = 1; }
  message Out { string b = 1; oneof by { ${mustChoose} bool card = 2; bool cash = 3; } }
  message Query { oneof of { ${mustChoose} bool id = 1; } }
  message Found { string text = 1; }
  message W { option (sidecall.v1.widget) = {backend_only: true}; Shown out = 1 [(buf.validate.field) = {required: true}]; message Shown {} message Pick { option (sidecall.v1.action) = {}; } }`;

const entriesOf = (body) => entriesInImage(buildImage({ ...fieldBehaviorProto(), ...protoWith(body) }));
const before = entriesOf(source);

test.each([
  ['name: "pay"', 'name: "buy"', 'Tool "pay": was renamed to "buy"'],
  [/option \(sidecall.v1.tool\).*};/, "", 'Tool "pay": was removed'],
  ["effect:", "mode: TOOL_MODE_BACKEND, effect:", 'Tool "pay": its mode changed from frontend to backend'],
  ["MUTATING", "READ_ONLY", 'Tool "pay": its effect was weakened from mutating to read-only'],
  ["effect:", "approval: false, effect:", 'Tool "pay": it no longer asks for approval'],
  ["effect:", "required_on_page: true, effect:", 'Tool "pay": it is now required on the page'],
  ["show_result: true", "show_result: true, deferred: true", 'Tool "look": its result now comes with SettleCall'],
  [
    "show_result: true",
    "show_result: true, background: true",
    'Tool "look": it now runs in the background, so a turn ends without its result',
  ],
  [", show_result: true", "", 'Tool "look": its result is no longer shown to the page'],
  ["Look(Query) returns (Found)", "Look(Query) returns (W.Shown)", 'Tool "look": its output may now lack text'],
  ["string a = 1;", `string a = 1; string c = 9 ${required};`, 'Tool "pay": its input now requires c'],
  ["string a = 1", "string a = 1 [(google.api.field_behavior) = REQUIRED]", 'Tool "pay": its input now requires a'],
  ["string a = 1", "string a = 1 [(google.api.field_behavior) = OUTPUT_ONLY]", 'Tool "pay": its input may now lack a'],
  ["string a = 1", "optional string a = 1", 'Tool "pay": its input may now lack a'],
  ["int32 n = 1", "int32 n = 1 [(buf.validate.field).int32.gt = 0]", 'Tool "pay": its input now requires inner.n'],
  ["SIZE_SMALL = 1;", "SIZE_SMALL = 1; SIZE_BIG = 2;", 'Tool "pay": its input may now have "SIZE_BIG" at inner.size'],
  ["bool x", `${mustChoose} bool x`, 'Tool "pay": its input now requires x or y'],
  [`${mustChoose} bool p`, "bool p", 'Tool "pay": its input may now have none of p, q'],
  ["bool q = 6;", "bool q = 6; bool r = 7;", 'Tool "pay": its input may now have none of p, q'],
  ["bool y = 4; }", "} optional bool y = 4;", 'Tool "pay": its input may now have more than one of x, y'],
  ["string b = 1", `string b = 1 ${required}`, 'Tool "pay": its output now requires b'],
  [
    "string b = 1",
    "string b = 1 [(buf.validate.field).string.max_len = 9]",
    'Tool "pay": its output has a new or stricter maxLength at b',
  ],
  ["{backend_only", '{name: "V", backend_only', 'Widget "W": was renamed to "V"'],
  ["backend_only: true", "", 'Widget "W": the model may now show it, with props of its own'],
  ["option (sidecall.v1.widget) = {backend_only: true};", "", 'Widget "W": was removed'],
  ["action) = {}", 'action) = {name: "choose"}', 'Widget "W": action "pick": was removed or renamed'],
  ["{required: true}", "{}", 'Widget "W": its props may now lack out'],
])("changing %s to %s is breaking", (from, to, change) => {
  expect(breakingChanges(before, entriesOf(source.replace(from, to)))).toEqual([change]);
});

test("additions, stricter consent, and more freedom for those who send are not breaking", () => {
  const next = source
    .replace("MUTATING", "SENSITIVE")
    .replace("rpc Pay", "rpc New(In) returns (Out) { option (sidecall.v1.tool) = {}; } rpc Pay")
    .replace("string a = 1;", `string a = 1; Added added = 9; message Added { string id = 1 ${required}; }`)
    .replace("bool y = 4;", "bool y = 4; bool z = 10;")
    .replace(`${mustChoose} bool card = 2;`, "bool card = 2; bool cheque = 4;")
    .replace("bool id = 1;", "bool id = 1; bool name = 2;");
  expect(breakingChanges(before, entriesOf(next))).toEqual([]);
});

const stateSource = "message Reply { option (sidecall.v1.state) = {}; string body = 1; }";

test.each([
  ["= {}", "= {scope: STATE_SCOPE_USER}", ['State "reply": its scope changed from session to user']],
  ["= {}", "= {model_writes: true}", ['State "reply": the model may now edit it']],
  ["string body", "string text", expect.arrayContaining(['State "reply": its value no longer takes body'])],
  ["= 1;", "= 1; string subject = 2;", []],
])("a change to a state is judged as one to what clients read and write (%#)", (from, to, changes) => {
  expect(breakingChanges(entriesOf(stateSource), entriesOf(stateSource.replace(from, to)))).toEqual(changes);
});
