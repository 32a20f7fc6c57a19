import { clone, create, type DescMethod, fromBinary, type Message, toBinary } from "@bufbuild/protobuf";
import { type CallOptions, type Client, createContextValues } from "@connectrpc/connect";
import { SessionService } from "../../gen/ts/sidecall/v1/session_service_pb.js";
import { type SessionServiceImpl, type StreamContext, userKey } from "./service.js";

/** The generated client's interface. Of a call's options, only `signal` is read. */
export type SessionClient = Client<typeof SessionService>;

type Handler = (request: Message, context: StreamContext) => Promise<Message> | AsyncIterable<Message>;

/** Calls the service in this process, as one user, under the same checks as over HTTP. */
export function createLocalClient(service: SessionServiceImpl, user: typeof userKey.defaultValue): SessionClient {
  const values = createContextValues().set(userKey, user);
  const bind =
    ({ localName, methodKind, input, output }: DescMethod) =>
    (init: Message, { signal = new AbortController().signal }: CallOptions = {}) => {
      const handle = service[localName as keyof SessionServiceImpl] as unknown as Handler;
      // Through the codec, so that the service meets only what the wire could carry.
      const answer = () => handle(fromBinary(input, toBinary(input, create(input, init))), { values, signal });
      if (methodKind !== "unary") return copies(answer() as AsyncIterable<Message>);
      return Promise.resolve().then(async () => clone(output, create(output, (await answer()) as Message)));
    };
  const methods = SessionService.methods.map((method): [string, unknown] => [method.localName, bind(method)]);
  return Object.fromEntries(methods) as SessionClient;
}

/** The session in memory is made of the same objects, and a reader may change what it is given. */
async function* copies(messages: AsyncIterable<Message>): AsyncGenerator<Message> {
  for await (const message of messages) yield structuredClone(message);
}
