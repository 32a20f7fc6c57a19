import {
  createRegistry,
  type DescFile,
  type DescService,
  fromJsonString,
  type MessageInitShape,
  toBinary,
  toJsonString,
} from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { Code, type ServiceImpl } from "@connectrpc/connect";
import {
  ServerReflection,
  type ServerReflectionRequest,
  type ServerReflectionResponseSchema,
} from "../../gen/ts/grpc/reflection/v1/reflection_pb.js";
import { registryFromProtos, withImports } from "../../sdk/protobuf/descriptors.js";

type Answer = MessageInitShape<typeof ServerReflectionResponseSchema>["messageResponse"];

/** The same service under its earlier name, which many tools still ask for. */
export const AlphaReflection = renamed(ServerReflection, ".v1", ".v1alpha");

function renamed<Service extends DescService>(service: Service, from: string, to: string): Service {
  const json = toJsonString(FileDescriptorProtoSchema, service.file.proto);
  const file = fromJsonString(FileDescriptorProtoSchema, json.replaceAll(from, to));
  file.name = `${file.package.replaceAll(".", "/")}/reflection.proto`;
  return registryFromProtos([file]).getService(service.typeName.replace(from, to)) as Service;
}

/** Describes these services, the other files, and what they import. Nothing else can be reached. */
export function createReflection(services: DescService[], others: DescFile[]): ServiceImpl<typeof ServerReflection> {
  const files = [...services.map(({ file }) => file), ...others].flatMap(withImports);
  const types = createRegistry(...files);
  const notFound: Answer = { case: "errorResponse", value: { errorCode: Code.NotFound, errorMessage: "not found" } };

  function described(file: DescFile | undefined): Answer {
    if (!file) return notFound;
    // Clients take the first for the one that they asked for.
    const encoded = withImports(file).map(({ proto }) => toBinary(FileDescriptorProtoSchema, proto));
    return { case: "fileDescriptorResponse", value: { fileDescriptorProto: encoded } };
  }

  function fileWith(symbol: string): DescFile | undefined {
    const type = types.get(symbol);
    if (type) return type.file;
    const dot = symbol.lastIndexOf(".");
    const parent = types.get(symbol.slice(0, dot));
    const members = parent?.kind === "service" ? parent.methods : parent?.kind === "message" ? parent.fields : [];
    return members.some(({ name }) => name === symbol.slice(dot + 1)) ? parent?.file : undefined;
  }

  function answer({ messageRequest: { case: kind, value } }: ServerReflectionRequest): Answer {
    switch (kind) {
      case "listServices":
        return { case: "listServicesResponse", value: { service: services.map(({ typeName: name }) => ({ name })) } };
      case "fileByFilename":
        return described(files.find(({ proto }) => proto.name === value));
      case "fileContainingSymbol":
        return described(fileWith(value));
      // No message of these services can be extended.
      case "allExtensionNumbersOfType":
        return types.getMessage(value)
          ? { case: "allExtensionNumbersResponse", value: { baseTypeName: value } }
          : notFound;
      default:
        return notFound;
    }
  }

  return {
    async *serverReflectionInfo(requests) {
      for await (const request of requests) {
        yield { validHost: request.host, originalRequest: request, messageResponse: answer(request) };
      }
    },
  };
}
