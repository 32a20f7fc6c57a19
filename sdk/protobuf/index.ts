// What the code from protoc-gen-sidecall imports.
export type { JsonValue } from "@bufbuild/protobuf";
export type { ProtoFile, ProtoService } from "./embedded.js";
export { loadProtoFile } from "./embedded.js";
