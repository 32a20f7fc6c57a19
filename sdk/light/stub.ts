import type { Method } from "../../gen/ts/sidecall/v1/session_service_light.js";
import type { SessionStub, StubOptions } from "../client/api.js";
import * as codes from "../client/codes.js";
import { codeOf, messageOf } from "../client/errors.js";
import { envelopeOf, readEnvelopes } from "./envelopes.js";
import { callError, type ErrorJson, errorFromJson } from "./errors.js";
import { fromProtoJson, toProtoJson } from "./proto-json.js";

const service = "sidecall.v1.SessionService";
const endOfStreamFlag = 2;

/** How messages are written and read, given their method's tables. */
export interface Codec<Tables> {
  name: "json" | "proto";
  encode(request: unknown, method: Tables): Uint8Array<ArrayBuffer>;
  decode(bytes: Uint8Array, method: Tables): unknown;
}

type Methods<Tables> = Partial<Record<keyof SessionStub, Tables>>;

const jsonOf = (bytes: Uint8Array): unknown => JSON.parse(new TextDecoder().decode(bytes));

const json: Codec<Method> = {
  name: "json",
  encode: (request) => new TextEncoder().encode(JSON.stringify(toProtoJson(request))),
  decode: (bytes, method) => fromProtoJson(method.response, jsonOf(bytes)),
};

/** The light stub in JSON, which takes the least code. */
export function createLightStub(
  methods: Methods<Method>,
  baseUrl: string,
  credentials?: RequestCredentials,
): SessionStub {
  return createStub(json, methods, baseUrl, credentials);
}

/**
 * The Connect protocol over `fetch` alone. It has only the `methods` that it is given, and of a call's
 * options it reads `headers`, `signal`, `timeoutMs` and `fetch`.
 */
export function createStub<Tables extends Omit<Method, "response">>(
  codec: Codec<Tables>,
  methods: Methods<Tables>,
  baseUrl: string,
  credentials?: RequestCredentials,
): SessionStub {
  async function* call(
    name: string,
    method: Tables,
    request: unknown,
    options: StubOptions = {},
  ): AsyncGenerator<unknown> {
    const { streams } = method;
    const { signal, timeoutMs } = options;
    const controller = new AbortController();
    const cancel = (): void => controller.abort(callError("cancelled", codes.Canceled));
    const timer =
      timeoutMs && setTimeout(() => controller.abort(callError("timed out", codes.DeadlineExceeded)), timeoutMs);
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    try {
      const type = `application/${streams ? "connect+" : ""}${codec.name}`;
      const headers = new Headers(options.headers);
      headers.set("content-type", type);
      headers.set("connect-protocol-version", "1");
      const encoded = codec.encode(request, method);
      const response = await (options.fetch ?? fetch)(
        `${baseUrl.replace(/\/$/, "")}/${service}/${name.charAt(0).toUpperCase()}${name.slice(1)}`,
        {
          method: "POST",
          headers,
          body: streams ? envelopeOf(encoded) : encoded,
          credentials,
          signal: controller.signal,
        },
      );
      const { status, body } = response;
      // A sign-in page or a single-page app's fallback answers 200 too.
      if (status !== 200 || !body || !response.headers.get("content-type")?.startsWith(type)) {
        throw errorFromJson(await response.json().catch(() => {}), status, response.headers);
      }
      if (!streams) return yield codec.decode(new Uint8Array(await response.arrayBuffer()), method);
      for await (const [flags, message] of readEnvelopes(body)) {
        if (flags & endOfStreamFlag) {
          const { error, metadata } = jsonOf(message) as { error?: ErrorJson; metadata?: HeadersInit };
          if (error) throw errorFromJson(error, status, new Headers(metadata));
          return;
        }
        yield codec.decode(message, method);
      }
      throw new Error("the stream was cut");
    } catch (thrown) {
      const error = controller.signal.reason ?? thrown;
      throw callError(messageOf(error), codeOf(error), error.metadata);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
      // Closes a stream whose reader has left.
      if (streams) cancel();
    }
  }

  const entries = Object.entries(methods).map(([name, method]) => [
    name,
    (request: unknown, options?: StubOptions) => (method.streams ? call : first)(name, method, request, options),
  ]);

  async function first(...parameters: Parameters<typeof call>): Promise<unknown> {
    for await (const response of call(...parameters)) return response;
  }

  return Object.fromEntries(entries);
}
