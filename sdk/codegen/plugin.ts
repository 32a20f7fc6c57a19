import type { DescFile, DescMessage } from "@bufbuild/protobuf";
import { createEcmaScriptPlugin, type GeneratedFile, type Printable, type Schema } from "@bufbuild/protoplugin";
import { inputUseOf } from "../protobuf/behavior.js";
import { commentOf } from "../protobuf/comments.js";
import {
  actionsOf,
  annotatedIn,
  isForServer,
  stateFromMessage,
  toolFromMethod,
  widgetFromMessage,
} from "../protobuf/contracts.js";
import { embedProtoFile } from "../protobuf/embedded.js";
import { checkFile } from "./check-file.js";
import { createNamer } from "./names.js";
import { createTypes, type View } from "./types.js";

export const plugin = createEcmaScriptPlugin({
  name: "protoc-gen-sidecall",
  // The version of what it writes, which is all that the header of a generated file needs to say.
  version: "v1",
  generateTs(schema) {
    // Sidecall's own protos and protovalidate's are in a user's workspace only to be imported.
    for (const file of schema.files) if (!/^(sidecall|buf\/validate)\//.test(file.name)) generate(schema, file);
  },
});

/**
 * Writes two modules with the same exports. The server's carries the descriptors, from which it validates.
 * The page's has only names and types, and imports nothing at run time.
 */
function generate(schema: Schema, file: DescFile): void {
  checkFile(file);
  const { methods, widgets, states } = annotatedIn(file);
  const hasContracts = methods.length + widgets.length + states.length > 0;
  const services = file.services.filter((service) => service.methods.some(isForServer));
  if (!hasContracts && services.length === 0) return;

  const name = createNamer(["file", ...services.map((service) => service.name)]);
  const server = schema.generateFile(`${file.name}_sidecall.ts`);
  const page = hasContracts ? schema.generateFile(`${file.name}_sidecall_page.ts`) : undefined;
  server.preamble(file);
  page?.preamble(file);
  const loaded = server.import("loadProtoFile", "sidecall/protobuf");
  server.print("const file = ", loaded, "(", server.string(embedProtoFile(file)), ");");

  if (page) {
    const types = createTypes(page, name);
    const pagePath = `./${file.name}_sidecall_page.js`;
    const declare = (
      contract: { name: string; description: string },
      kind: string,
      typeArguments: TypeArguments,
      load: Printable,
      stub: object,
    ): void => {
      const identifier = name.value(contract.name);
      const typeIn = (out: GeneratedFile): Printable => {
        const typeOf: TypeOf = (message, view) => types.of(message, view, out, out === page ? undefined : pagePath);
        return [out.import(kind, "sidecall", true), "<", typeArguments(typeOf), ">"];
      };
      for (const out of [server, page]) {
        out.print();
        out.print(out.jsDoc(contract.description || contract.name));
      }
      server.print(server.export("const", identifier), ": ", typeIn(server), " = ", load, ";");
      const value = JSON.stringify({ name: contract.name, description: "", ...stub, pageOnly: true });
      page.print(page.export("const", identifier), ": ", typeIn(page), " & { pageOnly: true } = ", value, ";");
    };
    for (const method of methods) {
      const tool = toolFromMethod(method);
      const typeArguments: TypeArguments = (typeOf) => [
        typeOf(method.input, { use: inputUseOf(method), form: "checked" }),
        ", ",
        typeOf(method.output, { use: "response", form: "given" }),
        `, "${tool.mode}"`,
      ];
      const load = `file.tool("${method.parent.typeName}", "${method.localName}")`;
      declare(tool, "Tool", typeArguments, load, { kind: "tool", mode: tool.mode, effect: tool.effect });
    }
    for (const message of widgets) {
      const typeArguments: TypeArguments = (typeOf) => {
        const actions = actionsOf(message).map((each) => [
          `${JSON.stringify(each.name)}: `,
          typeOf(each.payload, { use: "request", form: "given" }),
          "; ",
        ]);
        return [
          typeOf(message, { use: "props", form: "checked" }),
          ", ",
          actions.length > 0 ? ["{ ", actions, "}"] : "{ [Name in never]: never }",
        ];
      };
      declare(widgetFromMessage(message), "WidgetSchema", typeArguments, `file.widget("${message.typeName}")`, {
        props: {},
      });
    }
    for (const message of states) {
      const state = stateFromMessage(message);
      const { title, scope, initial } = state;
      const typeArguments: TypeArguments = (typeOf) => typeOf(message, { use: "props", form: "checked" });
      const stub = { kind: "state", title, scope, schema: {}, initial };
      declare(state, "State", typeArguments, `file.state("${message.typeName}")`, stub);
    }
    types.print();
  }

  for (const service of services) {
    const methodNames = service.methods.filter(isForServer).map(({ localName }) => `"${localName}"`);
    server.print();
    server.print(server.jsDoc(commentOf(service) || service.typeName));
    const type = [server.import("ProtoService", "sidecall/protobuf", true), `<${methodNames.join(" | ")}>`];
    server.print(server.export("const", service.name), ": ", type, ` = file.service("${service.typeName}");`);
  }
}

type TypeOf = (message: DescMessage, view: View) => Printable;
type TypeArguments = (typeOf: TypeOf) => Printable;
