import { type CallOptions, Code } from "@connectrpc/connect";
import type { Method } from "../../gen/ts/sidecall/v1/session_service_light.js";
import { codeOf, messageOf, type SessionStub } from "../client/api.js";
import { envelopeOf, readEnvelopes } from "./envelopes.js";
import { callError, type ErrorJson, errorFromJson } from "./errors.js";
import { fromProtoJson, toProtoJson } from "./proto-json.js";

const endOfStreamFlag = 2;

/**
 * The Connect protocol in JSON, over `fetch` alone. It has only the `methods` that it is given, and of a call's
 * options it reads `headers`, `signal` and `timeoutMs`.
 */
export function createLightStub(
  methods: Partial<Record<keyof SessionStub, Method>>,
  baseUrl: string,
  credentials?: RequestCredentials,
): SessionStub {
  async function* call(
    { name, response: shape, streams }: Method,
    request: unknown,
    options: CallOptions = {},
  ): AsyncGenerator<unknown> {
    const { signal, timeoutMs } = options;
    const controller = new AbortController();
    const cancel = (): void => controller.abort(callError("cancelled", Code.Canceled));
    const timer =
      timeoutMs && setTimeout(() => controller.abort(callError("timed out", Code.DeadlineExceeded)), timeoutMs);
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    try {
      const type = streams ? "application/connect+json" : "application/json";
      const headers = new Headers(options.headers);
      headers.set("content-type", type);
      headers.set("connect-protocol-version", "1");
      const json = JSON.stringify(toProtoJson(request));
      const response = await fetch(`${baseUrl.replace(/\/$/, "")}/${name}`, {
        method: "POST",
        headers,
        body: streams ? envelopeOf(json) : json,
        credentials,
        signal: controller.signal,
      });
      const { status, body } = response;
      // A sign-in page or a single-page app's fallback answers 200 too.
      if (status !== 200 || !body || !response.headers.get("content-type")?.startsWith(type)) {
        throw errorFromJson(await response.json().catch(() => {}), status, response.headers);
      }
      if (!streams) return yield fromProtoJson(shape, await response.json());
      for await (const [flags, message] of readEnvelopes(body)) {
        if (flags & endOfStreamFlag) {
          const { error, metadata } = message as { error?: ErrorJson; metadata?: HeadersInit };
          if (error) throw errorFromJson(error, status, new Headers(metadata));
          return;
        }
        yield fromProtoJson(shape, message);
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
    (request: unknown, options?: CallOptions) => (method.streams ? call : first)(method, request, options),
  ]);

  async function first(...parameters: Parameters<typeof call>): Promise<unknown> {
    for await (const response of call(...parameters)) return response;
  }

  return Object.fromEntries(entries);
}
