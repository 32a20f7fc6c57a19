import type { createRemoteJWKSet, errors, JWTPayload, JWTVerifyGetKey } from "jose";
import { type Authenticate, bearerOf, type Principal } from "./identity.js";

export type JwtAuthOptions = {
  /**
   * Required, so that a token made for another service is refused. It must be in `aud`, or be the `client_id` of a token
   * with no `aud`, such as Cognito's access tokens.
   */
  audience: string | string[];
  issuer?: string | string[];
  /** Reads the user from a verified token. By default the id is `sub`, and there is no tenant and no claims. */
  user?(payload: JWTPayload): Principal | null;
} & (
  | { /** Where the issuer publishes its keys. */ jwksUrl: string; secret?: undefined }
  | { /** A shared secret of at least 32 bytes. */ secret: string; jwksUrl?: undefined }
);

/** The faults that are the token's. Any other, such as a key set that is out of reach, is the server's. */
const badToken = /^ERR_(JWT_|JWS_|JOSE_(ALG|NOT)_|JWKS_(NO|MULTIPLE)_MATCHING)/;
const wrongKey = /^ERR_(JWS_SIGNATURE_VERIFICATION_FAILED|JWKS_MULTIPLE_MATCHING_KEYS)$/;

/**
 * Lets in those whose bearer token is a JWT that is signed, has an expiry, and is meant for this audience.
 *
 * @example
 * const authenticate = authenticateJwt({ jwksUrl: "https://auth.example/jwks.json", audience: "shop" });
 */
export function authenticateJwt(options: JwtAuthOptions): Authenticate {
  const { jwksUrl, secret, audience, issuer, user = ({ sub }) => (sub ? { userId: sub } : null) } = options;
  if (!audience?.length) throw new Error("authenticateJwt needs `audience`.");
  const bytes = new TextEncoder().encode(secret);
  if (jwksUrl ? secret : bytes.length < 32) {
    throw new Error("authenticateJwt needs either `jwksUrl` or a `secret` of at least 32 bytes.");
  }
  const url = jwksUrl && new URL(jwksUrl);
  const algorithms = jwksUrl ? undefined : ["HS256", "HS384", "HS512"];
  const rules = { issuer, algorithms, requiredClaims: ["exp"], clockTolerance: 30 };
  let keySet: ReturnType<typeof createRemoteJWKSet> | undefined;
  // Loaded here, so that servers with another kind of authentication start without it.
  const jose = Promise.all([import("jose/jwks/remote"), import("jose/jwt/verify")]);

  async function verify(token: string): Promise<JWTPayload | undefined> {
    const [{ createRemoteJWKSet }, { jwtVerify }] = await jose;
    if (url) keySet ??= createRemoteJWKSet(url);
    const verifyWith = async (key: JWTVerifyGetKey): Promise<JWTPayload> =>
      (await jwtVerify(token, key, rules)).payload;

    async function verifyWithAny(): Promise<JWTPayload> {
      try {
        return await verifyWith(keySet ?? (() => bytes));
      } catch (error) {
        if (Object(error).code !== "ERR_JWKS_MULTIPLE_MATCHING_KEYS") throw error;
        // The token has no `kid`, so each key of its type is tried.
        for await (const key of error as errors.JWKSMultipleMatchingKeys) {
          const payload = await verifyWith(() => key).catch(() => undefined);
          if (payload) return payload;
        }
        throw error;
      }
    }

    return verifyWithAny()
      .catch(async (error) => {
        // jose fetches the set again for a `kid` that it lacks. With no `kid`, a new key looks like a wrong signature.
        if (!keySet || keySet.coolingDown || !wrongKey.test(error?.code)) throw error;
        await keySet.reload();
        return verifyWithAny();
      })
      .catch(refuse);
  }

  function refuse(error: unknown): undefined {
    const { code, message, cause } = Object(error);
    if (!badToken.test(code)) throw new Error(`Cannot use the keys at ${url || "`secret`"}: ${message}`, { cause });
  }

  const accepted: unknown[] = [audience].flat().filter(Boolean);
  const isForUs = ({ aud, client_id }: JWTPayload) => [aud ?? client_id].flat().some((each) => accepted.includes(each));

  return async (request) => {
    const payload = await verify(bearerOf(request.headers));
    return payload && isForUs(payload) ? user(payload) : null;
  };
}
