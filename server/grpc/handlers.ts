import type { DescService } from "@bufbuild/protobuf";
import { createConnectRouter } from "@connectrpc/connect";
import type { UniversalHandler } from "@connectrpc/connect/protocol";
import { compressionGzip } from "@connectrpc/connect-node";
import { Health } from "../../gen/ts/grpc/health/v1/health_pb.js";
import { ServerReflection } from "../../gen/ts/grpc/reflection/v1/reflection_pb.js";
import { file_sidecall_v1_error } from "../../gen/ts/sidecall/v1/error_pb.js";
import { createHealth, type Vitals } from "./health.js";
import { AlphaReflection, createReflection } from "./reflection.js";

export function createGrpcHandlers(served: Iterable<DescService>, vitals: Vitals): Map<string, UniversalHandler> {
  const services = [...served, Health, ServerReflection, AlphaReflection];
  const names = services.map(({ typeName }) => typeName);
  // No service imports the file of the errors' detail.
  const reflection = createReflection(services, [file_sidecall_v1_error]);
  // A request holds only a name.
  const { handlers } = createConnectRouter({ readMaxBytes: 4_096, acceptCompression: [compressionGzip] })
    .service(Health, createHealth(names, vitals))
    .service(ServerReflection, reflection)
    .service(AlphaReflection, reflection);
  return new Map(handlers.map((handler) => [handler.requestPath, handler]));
}
