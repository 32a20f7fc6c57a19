import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { createSidecall } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test } from "vitest";
import { writeFiles } from "../write-files.js";
import { generate, importGenerated, protoWith, samples, writeGenerated } from "./buf.js";

const tool = (options, signature = "(M) returns (M)") =>
  `message M {} service S { rpc T${signature} { option (sidecall.v1.tool) = {${options}}; } }`;
const widget = (body) => `message W { option (sidecall.v1.widget) = {}; ${body} }`;

test.each([
  [tool('name: "no good"'), /app\.S\.T: its name must be/],
  [tool("", "(M) returns (stream M)"), /app\.S\.T: a tool must be a unary method/],
  [tool("mode: TOOL_MODE_HUMAN, approval: true"), /app\.S\.T: a human tool/],
  [tool("effect: TOOL_EFFECT_SENSITIVE, approval: false"), /app\.S\.T: a sensitive tool always asks/],
  [tool("effect: TOOL_EFFECT_SENSITIVE, remember: true"), /app\.S\.T: a sensitive tool always asks/],
  [tool('summary: "Pay {sum}"'), /app\.S\.T: its summary names the field "sum"/],
  [tool("timeout: {seconds: -1}"), /app\.S\.T: timeoutMs must be/],
  [tool("", "(google.protobuf.StringValue) returns (M)"), /app\.S\.T: google\.protobuf\.StringValue is not an object/],
  [tool('name: "show.W"') + widget(""), /app\.W: its name is "show_W" to the model, as is that of app\.S\.T/],
  [
    "message R { option (sidecall.v1.state).initial_json = '{\"n\": []}'; int32 n = 1; }",
    /app\.R: its initial value is invalid/,
  ],
  ["message A { option (sidecall.v1.action) = {}; }", /app\.A: an action must be nested directly in a widget/],
  [
    widget('message A { option (sidecall.v1.action) = {}; } message B { option (sidecall.v1.action).name = "a"; }'),
    /app\.W: two of its actions are named "a"/,
  ],
  [widget("int32 n = 1 [(buf.validate.field).string.min_len = 1];"), /app\.W: .* has a bad rule/],
  [
    widget('N n = 1; message N { optional int32 n = 1 [(buf.validate.field).cel = {id: "x", expression: "this >"}]; }'),
    /app\.W: message app\.W\.N has a bad rule/,
  ],
  [widget('map<int64, string> m = 1 [(buf.validate.field).map.values.cel_expression = "this >"];'), /has a bad rule/],
  [widget('repeated W w = 1 [(buf.validate.field).repeated.items.cel_expression = "this >"];'), /has a bad rule/],
  [widget('optional string s = 1 [(buf.validate.field).string.pattern = "[a-"];'), /has a bad rule/],
  [widget('option (buf.validate.message).cel_expression = "this.titel != 1";'), /has a bad rule/],
])("a bad annotation fails generation, and names its element (%#)", (body, problem) => {
  expect(() => generate(protoWith(body))).toThrow(problem);
});

test("a rule from another version of protovalidate fails generation, since it could not be enforced", () => {
  const validate = `syntax = "proto2"; package buf.validate; import "google/protobuf/descriptor.proto";
    extend google.protobuf.FieldOptions { optional FieldRules field = 1159; } message FieldRules { optional bool newer = 99; }`;
  const files = {
    ...protoWith(widget("int32 n = 1 [(buf.validate.field).newer = true];")),
    "buf/validate/validate.proto": validate,
  };
  expect(() => generate(files)).toThrow(/app\.W\.n has a protovalidate rule that this version cannot enforce/);
});

test("only files with contracts or services get output, in JavaScript too", async () => {
  const stem = "sample/v1/sample_sidecall";
  expect(Object.keys(generate(samples, "target=js+dts")).sort()).toEqual([
    `${stem}.d.ts`,
    `${stem}.js`,
    `${stem}_page.d.ts`,
    `${stem}_page.js`,
  ]);
  expect((await importGenerated(samples, `${stem}.js`, "target=js")).rules.name).toBe("rules");
});

test("the page's module bundles to names alone, and an agent refuses it", async () => {
  const folder = writeGenerated(samples);
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const page = join(folder, "sample/v1/sample_sidecall_page.ts");
  const { metafile } = buildSync({ entryPoints: [page], bundle: true, write: false, metafile: true });
  expect(Object.keys(metafile.inputs)).toHaveLength(1);
  const agents = { a: { model: scriptedModel([]), tools: [(await import(page)).toolsKinds] } };
  expect(() => createSidecall({ agents, authenticate: () => null, database: ":memory:" })).toThrow(
    /"Tools.Kinds": it is the page's copy/,
  );
});

test("the generated types compile, awkward names and comments too, and wrong code does not", () => {
  const awkward = `import "sample/v1/shared.proto"; import "google/protobuf/struct.proto";
    // Ends a comment */ early.
    message Tool { sample.v1.Address theirs = 1; Address ours = 2; ToolInit init = 3; google.protobuf.Value value = 4; }
    message Address {} message ToolInit {} message JsonValue { option (sidecall.v1.widget) = {name: "file"}; Tool tool = 1; }
    service S { rpc T(Tool) returns (Tool) { option (sidecall.v1.tool) = {name: "delete"}; } rpc U(Tool) returns (Tool); }`;
  const folder = writeGenerated({ ...samples, ...protoWith(awkward) });
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const use = `
    import { createChatOverlay, defineWidget } from "sidecall/react";
    import { implement } from "sidecall/server";
    import { serviceTools } from "sidecall/services";
    import { Accounts, rules } from "./sample/v1/sample_sidecall.js";
    import { cityMap, toolsKinds } from "./sample/v1/sample_sidecall_page.js";
    const { tools } = createChatOverlay();
    tools.register(toolsKinds, (input) => ({ ...input, big: input.big.length, count: input.addresses[0]?.floor }));
    implement(rules, ({ name }) => void name.length);
    // @ts-expect-error
    tools.register(toolsKinds, () => ({ count: "1" }));
    // @ts-expect-error
    tools.register(toolsKinds, () => ({ size: "SMALL" }));
    // @ts-expect-error
    tools.register(toolsKinds, () => ({ legacy: {} }));
    // @ts-expect-error
    tools.register(toolsKinds, ({ email }) => ({ count: email.length }));
    // @ts-expect-error
    implement(toolsKinds, () => ({}));
    // @ts-expect-error
    serviceTools(Accounts, { transport: null as never, methods: ["watch"] });
    defineWidget(cityMap, (widget) => {
      widget.sendAction("zoomIn", { steps: 1 });
      // @ts-expect-error
      widget.sendAction("zoomOut", {});
      return widget.status === "complete" ? widget.props.centre.country : widget.props.centre?.country;
    });`;
  writeFiles(folder, {
    "use.ts": use,
    "tsconfig.json": JSON.stringify({ extends: resolve("tsconfig.json"), include: ["."] }),
  });
  const compile = () => execFileSync("node_modules/.bin/tsc", ["-p", folder], { stdio: "inherit" });
  expect(compile).not.toThrow();
}, 60_000);

test("a state's two modules have its initial value, and the server's checks what is written", async () => {
  const files = protoWith(`// The reply.
    message Reply {
      option (sidecall.v1.state) = {scope: STATE_SCOPE_USER, model_writes: true, initial_json: '{"subject": "Re:"}'};
      string subject = 1 [(buf.validate.field).string.max_len = 5];
      repeated string tags = 2;
    }`);
  expect(generate(files)["app_sidecall_page.ts"]).toMatch(
    /reply: State<Reply> .*"initial":\{"subject":"Re:","tags":\[\]\}/,
  );
  const { reply } = await importGenerated(files, "app_sidecall.ts");
  expect(reply).toMatchObject({ name: "reply", description: "The reply.", scope: "user" });
  const edits = [{ append: { subject: " too long" } }, { append: { tags: ["a"] } }];
  const model = scriptedModel(({ step, state }) =>
    edits[step] ? { call: reply, input: edits[step] } : JSON.stringify(state),
  );
  const agents = { app: { model, state: [reply] } };
  const sidecall = createSidecall({ agents, authenticate: () => null, database: ":memory:" });
  onTestFinished(sidecall.close);
  const { turn } = await sidecall.as({ userId: "ann" }).sendMessage({ text: "go", wait: true });
  expect(JSON.parse(turn.text)).toEqual({ reply: { subject: "Re:", tags: ["a"] } });
});
