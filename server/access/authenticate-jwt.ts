import type { JWTPayload, JWTVerifyGetKey } from "jose";
import { type Authenticate, bearerOf, type Principal } from "./identity.js";

export type JwtAuthOptions = {
  /** Required, so that a token made for another service is refused. */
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

/** Lets in those whose bearer token is a JWT that is signed, has an expiry, and is meant for this audience. */
export function authenticateJwt(options: JwtAuthOptions): Authenticate {
  const { jwksUrl, secret, audience, issuer, user = ({ sub }) => (sub ? { userId: sub } : null) } = options;
  if (!audience?.length) throw new Error("authenticateJwt needs `audience`.");
  const bytes = new TextEncoder().encode(secret);
  if (jwksUrl ? secret : bytes.length < 32) {
    throw new Error("authenticateJwt needs either `jwksUrl` or a `secret` of at least 32 bytes.");
  }
  const url = jwksUrl && new URL(jwksUrl);
  const algorithms = jwksUrl ? undefined : ["HS256", "HS384", "HS512"];
  const rules = { audience, issuer, algorithms, requiredClaims: ["exp"], clockTolerance: 30 };
  let key: JWTVerifyGetKey | undefined;
  // Loaded here, so that servers with another kind of authentication start without it.
  const jose = Promise.all([import("jose/jwks/remote"), import("jose/jwt/verify")]);
  return async (request) => {
    const [{ createRemoteJWKSet }, { jwtVerify }] = await jose;
    key ??= url ? createRemoteJWKSet(url) : () => bytes;
    return jwtVerify(bearerOf(request.headers), key, rules).then(
      ({ payload }) => user(payload),
      (error) => {
        if (badToken.test(error?.code)) return null;
        throw new Error(`Cannot use the keys at ${url || "`secret`"}: ${error?.message}`, { cause: error?.cause });
      },
    );
  };
}
