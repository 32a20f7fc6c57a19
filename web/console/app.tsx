import { type ComponentType, type ReactNode, useSyncExternalStore } from "react";
import { ActivityPage } from "./activity-page.js";
import { AgentsPage } from "./agents-page.js";
import { credentials, setToken } from "./api.js";
import { KeysPage } from "./keys-page.js";
import { hrefOf, type Route, useRoute } from "./route.js";
import { SessionPage } from "./session-page.js";
import { SessionsPage } from "./sessions-page.js";
import { SignIn } from "./sign-in.js";

const pages = new Map<string, ComponentType<Route>>([
  ["sessions", SessionsPage],
  ["session", SessionPage],
  ["agents", AgentsPage],
  ["activity", ActivityPage],
  ["keys", KeysPage],
]);

const menu = { sessions: "Sessions", agents: "Agents", activity: "Activity", keys: "Keys" };

export function App(): ReactNode {
  const { token, refusal } = useSyncExternalStore(credentials.subscribe, credentials.getState);
  const route = useRoute();
  if (!token) return <SignIn refusal={refusal} />;
  const Page = pages.get(route.page) ?? SessionsPage;
  const section = Page === SessionPage || Page === SessionsPage ? "sessions" : route.page;
  return (
    <>
      <header className="bar">
        <b>Sidecall</b>
        <nav aria-label="Console">
          {Object.entries(menu).map(([page, label]) => (
            <a key={page} href={hrefOf(page)} aria-current={page === section ? "page" : undefined}>
              {label}
            </a>
          ))}
        </nav>
        <button type="button" onClick={() => setToken("")}>
          Sign out
        </button>
      </header>
      {/* Nothing that one token or session loaded may show under another. */}
      <main key={`${token} ${route.query.id}`}>
        <Page {...route} />
      </main>
    </>
  );
}
