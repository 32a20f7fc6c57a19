import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonSchemaOf } from "../../sdk/contract/schema.js";
import { toolFromMethod } from "../../sdk/protobuf/contracts.js";
import { embedProtoFile, loadProtoFile } from "../../sdk/protobuf/embedded.js";
import { buildImage, importGenerated } from "./buf.js";

interface Import {
  from: number;
  isPublic: boolean;
}

/** Some that generated code carries, and some that it takes from the package. */
const outside = [
  ...["timestamp", "duration", "descriptor", "struct", "api"].map((name) => `google/protobuf/${name}`),
  ...["sidecall/v1/options", "sidecall/v1/tool", "sidecall/v1/session", "buf/validate/validate"],
];

/** A file imports any earlier ones, in any order. */
const graphs = fc.integer({ min: 2, max: 8 }).chain((size) =>
  fc.tuple(
    ...Array.from({ length: size }, (_, index) =>
      fc.record({
        imports: fc.uniqueArray(fc.record({ from: fc.nat(Math.max(0, index - 1)), isPublic: fc.boolean() }), {
          selector: ({ from }) => from,
          maxLength: index,
        }),
        others: fc.shuffledSubarray(outside, { maxLength: 3 }),
      }),
    ),
  ),
);

/** Each file has a service, whose message holds every message that the file can name. */
function filesOf(name: string, graph: { imports: Import[]; others: string[] }[]) {
  const exported = (index: number): number[] => [
    index,
    ...graph[index].imports.flatMap(({ from, isPublic }) => (isPublic ? exported(from) : [])),
  ];
  return graph.map(({ imports, others }, index) => {
    const named = [...new Set(imports.flatMap(({ from }) => exported(from)))];
    const text = `syntax = "proto3"; package ${name};
      ${imports.map(({ from, isPublic }) => `import ${isPublic ? "public" : ""} "${name}/${from}.proto";`).join("")}
      ${others.map((path) => `import "${path}.proto";`).join("")}
      // Message ${index}.
      message M${index} { ${named.map((each) => `M${each} m${each} = ${each + 1};`).join(" ")} }
      service S${index} { rpc T(M${index}) returns (M${index}); }`;
    return [`${name}/${index}.proto`, text];
  });
}

test("in any graph of imports, each file's embedded descriptors load, and give the compiler's schema", () => {
  // One run of buf for all of them, since starting it takes longer than the rest.
  const files = fc.sample(graphs, { seed: 15, numRuns: 40 }).flatMap((graph, index) => filesOf(`g${index}`, graph));
  const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, buildImage(Object.fromEntries(files))));
  for (const [path, text] of files) {
    const file = registry.getFile(path);
    const [service] = file.services;
    const loaded = loadProtoFile(embedProtoFile(file)).tool(service.typeName, "t");
    expect(jsonSchemaOf(loaded.input), text).toEqual(jsonSchemaOf(toolFromMethod(service.method.t).input));
  }
}, 60_000);

test("generated code imports when a file is imported both directly and through another", async () => {
  const { Shop } = await importGenerated(
    {
      "money.proto": 'syntax = "proto3"; message Money { int64 cents = 1; }',
      "order.proto": 'syntax = "proto3"; import "money.proto"; message Order { Money total = 1; }',
      "shop.proto": `syntax = "proto3"; import "money.proto"; import "order.proto";
        service Shop { rpc Price(Order) returns (Money); }`,
    },
    "shop_sidecall.ts",
  );
  expect(Shop.method.price.input.field.total.message).toBe(Shop.method.price.output);
});
