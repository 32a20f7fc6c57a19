import { createRouterTransport } from "@connectrpc/connect";
import { serviceTools } from "sidecall/services";
import { describe, expect, test, vi } from "vitest";
import { jsonSchemaOf } from "../../sdk/contract/schema.js";
import { validate } from "../../server/agents/validate.js";
import { startApp } from "../session/app.js";
import { recordingModel, resultsIn } from "../session/models.js";
import { fieldBehaviorProto, generate, importGenerated, protoWith } from "./buf.js";

const marked = (...behaviors) => behaviors.map((each) => `(google.api.field_behavior) = ${each}`).join(", ");
const tool = (name) => `{ option (sidecall.v1.tool) = {name: "${name}", mode: TOOL_MODE_BACKEND, approval: false}; }`;

const source = protoWith(`import "google/api/field_behavior.proto"; import "google/protobuf/field_mask.proto";
  service Books {
    rpc Create(CreateRequest) returns (Book) ${tool("create")}
    rpc Update(UpdateRequest) returns (Book) ${tool("patch")}
    rpc UpdateWhole(Book) returns (Book) ${tool("replace")}
    rpc Order(OrderRequest) returns (Book) ${tool("order")}
  }
  message Book {
    string name = 1 [${marked("OUTPUT_ONLY")}];
    string title = 2 [${marked("IMMUTABLE", "REQUIRED")}];
    string secret = 3 [${marked("INPUT_ONLY")}];
    int32 loans = 4 [${marked("OUTPUT_ONLY")}, (buf.validate.field).int32.gt = 0];
  }
  message CreateRequest { Book book = 1 [${marked("REQUIRED")}]; string note = 2 [${marked("OPTIONAL")}]; }
  message UpdateRequest { Book book = 1 [${marked("REQUIRED")}]; google.protobuf.FieldMask update_mask = 2; }
  enum Speed { SPEED_UNSPECIFIED = 0; SPEED_FAST = 1; }
  message OrderRequest {
    int32 copy_count = 1 [${marked("REQUIRED")}];
    repeated string tags = 2 [${marked("REQUIRED")}];
    Speed speed = 3 [${marked("REQUIRED")}];
    oneof to { string email = 4 [${marked("REQUIRED")}]; string phone = 5 [${marked("REQUIRED")}]; }
  }
  message Card {
    option (sidecall.v1.widget) = {};
    Book book = 1 [${marked("REQUIRED")}];
    message Rate { option (sidecall.v1.action) = {}; int32 stars = 1 [${marked("REQUIRED")}]; }
  }`);

const load = (packed?: boolean) => importGenerated({ ...fieldBehaviorProto(packed), ...source }, "app_sidecall.ts");
const { create, patch, replace, order, card, Books } = await load();

const check = (schema, value) =>
  validate("it", schema, JSON.stringify(value), { userId: "ann" }).catch((error) => error.message);

function bookIn(schema) {
  const whole = jsonSchemaOf(schema);
  const { properties, required = [] } = whole.$defs?.["app.Book"] ?? whole;
  return { fields: Object.keys(properties).join(" "), required: required.join(" ") };
}

test.for([
  ["a request", create.input, "title secret", "title"],
  ["an update, which finds its resource by name", replace.input, "name title secret", "title"],
  ["an update with a mask", patch.input, "name title secret", ""],
  ["a result", create.output, "name title loans", "loans"],
  ["a widget's props", card.props, "name title loans", "title loans"],
])("a resource's fields, in %s", ([, schema, fields, required]) => {
  expect(bookIn(schema)).toEqual({ fields, required });
});

test("an older copy of the option, which is packed, is read too", async () => {
  expect(jsonSchemaOf((await load(true)).create.input)).toEqual(jsonSchemaOf(create.input));
});

test("a behavior that only the service can enforce is put in words", () => {
  expect(jsonSchemaOf(replace.input).properties.title.description).toBe("It cannot be changed once it is set.");
});

describe("REQUIRED", () => {
  const whole = { copyCount: 0, tags: ["a"], speed: "SPEED_FAST", email: "a" };

  test.for([
    [create, {}, "book is required"],
    [create, { book: null }, "book is required"],
    [create, { book: { title: "" } }, "book: title is required"],
    [patch, { updateMask: "secret" }, "book is required"],
    [order, {}, "copyCount, tags, speed, email or phone are required"],
    [order, { ...whole, tags: [] }, "tags is required"],
    [order, { ...whole, speed: "SPEED_UNSPECIFIED" }, "speed is required"],
  ])("refuses what is missing or empty (%#)", async ([{ input }, value, problem]) => {
    expect(await check(input, value)).toBe(`it is invalid: ${problem}`);
  });

  test("takes a 0, one member of a oneof, a field by its proto name, and a part of a resource under a mask", async () => {
    expect(await check(order.input, whole)).toEqual(whole);
    expect(await check(order.input, { ...whole, copyCount: undefined, copy_count: 0 })).toEqual(whole);
    expect(await check(patch.input, { book: { name: "b/1", secret: "s" }, updateMask: "secret" })).toMatchObject({
      book: { name: "b/1", secret: "s" },
    });
  });

  test("takes a client's ProtoJSON, which leaves a 0 out", async () => {
    expect(await check(card.actions.rate, {})).toEqual({ stars: 0 });
  });
});

test("a service is sent no OUTPUT_ONLY field, and the model reads no INPUT_ONLY one", async () => {
  const handler = vi.fn(({ book }) => ({ ...book, name: "b/1", loans: 2 }));
  const transport = createRouterTransport((router) => router.rpc(Books.method.create, handler));
  const input = { book: { title: "Emma", secret: "s", name: "mine", loans: "many" } };
  const model = recordingModel([{ call: "create", input }, "done"]);
  await (await startApp({ model, tools: serviceTools(Books, { transport, methods: ["create"] }) })).ask("go");
  expect(Object.keys(model.requests[0].tools[0].inputSchema.properties.book.properties)).toEqual(["title", "secret"]);
  expect(handler.mock.calls[0][0].book).toMatchObject({ title: "Emma", secret: "s", name: "", loans: 0 });
  expect(JSON.parse(resultsIn(model.requests[1])[0])).toEqual({ name: "b/1", title: "Emma", loans: 2 });
});

test("the generated types have the fields of each use", () => {
  const page = generate({ ...fieldBehaviorProto(), ...source })["app_sidecall_page.ts"];
  const types = [...page.matchAll(/export type (\w+) = {([^}]*)}/g)].map(([, name, body]) => [
    name,
    body.replace(/\s|"/g, ""),
  ]);
  expect(Object.fromEntries(types)).toMatchObject({
    CreateRequest: "book:Book_request;note:string;",
    Book_request: "title:string;secret:string;",
    Card: "book:Book_props;",
    Book_props: "name:string;title:string;loans:number;",
    BookInit: "name?:string;title?:string;loans:number;",
  });
});
