import { type CallOptions, Code } from "@connectrpc/connect";
import methods, { type Method } from "../../gen/ts/sidecall/v1/session_service_light.js";
import type { Link, SessionStub } from "../client/api.js";
import { messageOf } from "../client/errors.js";
import { envelopeOf, readEnvelopes } from "./envelopes.js";
import { CallError, type ErrorJson, errorFromJson } from "./errors.js";
import { fromProtoJson, toProtoJson } from "./proto-json.js";

const service = "sidecall.v1.SessionService";
const endOfStreamFlag = 2;

const jsonOf = (bytes: Uint8Array): unknown => JSON.parse(new TextDecoder().decode(bytes));

export function createLightLink(baseUrl: string, credentials?: RequestCredentials): Link {
  const usual = createLightStub(baseUrl, credentials);
  return {
    stub: (send) => (send ? createLightStub(baseUrl, credentials, send) : usual),
    detailOf: (error) => (error instanceof CallError ? error.detail : undefined),
  };
}

/** The Connect protocol in JSON, over `fetch` alone. Of a call's options it reads `headers`, `signal` and `timeoutMs`. */
export function createLightStub(baseUrl: string, credentials?: RequestCredentials, send?: typeof fetch): SessionStub {
  async function* call(
    name: string,
    method: Method,
    request: unknown,
    options: CallOptions = {},
  ): AsyncGenerator<unknown> {
    const decode = (bytes: Uint8Array): unknown => fromProtoJson(method.response, jsonOf(bytes));
    const { streams } = method;
    const { signal, timeoutMs } = options;
    const controller = new AbortController();
    const cancel = (): void => controller.abort(new CallError("cancelled", Code.Canceled));
    const timer =
      timeoutMs && setTimeout(() => controller.abort(new CallError("timed out", Code.DeadlineExceeded)), timeoutMs);
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    try {
      const type = `application/${streams ? "connect+" : ""}json`;
      const headers = new Headers(options.headers);
      headers.set("content-type", type);
      headers.set("connect-protocol-version", "1");
      const encoded = new TextEncoder().encode(JSON.stringify(toProtoJson(request)));
      const response = await (send ?? fetch)(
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
      if (!streams) return yield decode(new Uint8Array(await response.arrayBuffer()));
      for await (const [flags, message] of readEnvelopes(body)) {
        if (flags & endOfStreamFlag) {
          const { error, metadata } = jsonOf(message) as { error?: ErrorJson; metadata?: HeadersInit };
          if (error) throw errorFromJson(error, status, new Headers(metadata));
          return;
        }
        yield decode(message);
      }
      throw new Error("the stream was cut");
    } catch (thrown) {
      const error = controller.signal.reason ?? thrown;
      throw error instanceof CallError ? error : new CallError(messageOf(error), Code.Unknown);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
      // Closes a stream whose reader has left.
      if (streams) cancel();
    }
  }

  const entries = Object.entries(methods).map(([name, method]) => [
    name,
    (request: unknown, options?: CallOptions) => (method.streams ? call : first)(name, method, request, options),
  ]);

  async function first(...parameters: Parameters<typeof call>): Promise<unknown> {
    for await (const response of call(...parameters)) return response;
  }

  return Object.fromEntries(entries);
}
