import type { ReactNode } from "react";
import { setToken } from "./api.js";
import { onSubmit, Problem } from "./parts.js";

function signIn(token: string): void {
  // Anything else could not go in a header.
  if (/^[!-~]+$/.test(token)) setToken(token);
  else setToken("", "That is not a token.");
}

/** Signs in from a link that ends in #token=…, and takes the token out of the address bar and the tab's history. */
export function takeTokenFromLink(): void {
  const token = /^#token=(.*)/.exec(location.hash)?.[1];
  if (token === undefined) return;
  history.replaceState(null, "", location.pathname);
  signIn(token);
}

export function SignIn({ refusal }: { refusal: string }): ReactNode {
  return (
    <main className="sign-in card">
      <h1>Sidecall console</h1>
      <form onSubmit={onSubmit(({ token = "" }) => signIn(token))}>
        <label>
          Management token
          <input name="token" type="password" autoComplete="off" required />
        </label>
        <button type="submit" className="primary">
          Sign in
        </button>
      </form>
      <Problem text={refusal && `Signed out. ${refusal}`} />
      <p className="muted">
        Make one with <code>sidecall keys create --kind management</code>
      </p>
    </main>
  );
}
