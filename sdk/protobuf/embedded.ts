import { create, type DescFile, type DescService, fromBinary, toBinary } from "@bufbuild/protobuf";
import { base64Decode, base64Encode } from "@bufbuild/protobuf/wire";
import { FileDescriptorSetSchema, SourceCodeInfoSchema } from "@bufbuild/protobuf/wkt";
import { file_buf_validate_validate } from "@bufbuild/protovalidate/gen/buf/validate/validate_pb.js";
import { file_sidecall_v1_options } from "../../gen/ts/sidecall/v1/options_pb.js";
import type { State } from "../contract/state.js";
import type { Tool, ToolMode } from "../contract/tool.js";
import type { WidgetSchema } from "../contract/widget.js";
import { isWellKnown } from "./comments.js";
import { stateFromMessage, toolFromMethod, widgetFromMessage } from "./contracts.js";
import { registryFromProtos, withImports } from "./descriptors.js";

/** A service with its comments, for `serviceTools`. */
export type ProtoService<Method extends string> = Omit<DescService, "method"> & {
  readonly method: Record<Method, DescService["methods"][number]>;
};

/** The contracts in one .proto file, by the full names of their elements. The type arguments are the generator's word. */
export interface ProtoFile {
  tool<Input, Output, Mode extends ToolMode>(service: string, method: string): Tool<Input, Output, Mode>;
  widget<Props, Actions>(message: string): WidgetSchema<Props, Actions>;
  state<Value>(message: string): State<Value>;
  service<Method extends string>(service: string): ProtoService<Method>;
}

/** Imports that every contract has, which generated code therefore does not carry. */
const supplied = new Map(
  [file_buf_validate_validate, file_sidecall_v1_options]
    .flatMap(withImports)
    .map((file) => [file.proto.name, file.proto]),
);

/** A file and its imports as text for generated code, with their comments and no other source information. */
export function embedProtoFile(file: DescFile): string {
  const own = withImports(file).filter(({ proto }) => !supplied.has(proto.name));
  const protos = own.map((each) => {
    const { proto } = each;
    const location = (proto.sourceCodeInfo?.location ?? [])
      .filter((at) => !isWellKnown(each) && (at.leadingComments || at.trailingComments))
      .map(({ path, leadingComments, trailingComments }) => ({
        path,
        leadingComments: leadingComments || trailingComments,
      }));
    return { ...proto, sourceCodeInfo: create(SourceCodeInfoSchema, { location }) };
  });
  return base64Encode(toBinary(FileDescriptorSetSchema, create(FileDescriptorSetSchema, { file: protos })));
}

/** Reads what `embedProtoFile` wrote. Only generated code calls it. */
export function loadProtoFile(embedded: string): ProtoFile {
  const protos = fromBinary(FileDescriptorSetSchema, base64Decode(embedded)).file;
  const registry = registryFromProtos([...supplied.values(), ...protos]);
  const service = (name: string): DescService => found(registry.getService(name));
  return {
    service,
    tool: (name: string, method: string) => toolFromMethod(found(service(name).method[method])),
    widget: (name: string) => widgetFromMessage(found(registry.getMessage(name))),
    state: (name: string) => stateFromMessage(found(registry.getMessage(name))),
  } as ProtoFile;
}

function found<Value>(value: Value | undefined): Value {
  if (!value) throw new Error("This generated file has been edited. Run protoc-gen-sidecall again.");
  return value;
}
