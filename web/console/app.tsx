import { type ComponentType, type ReactNode, useSyncExternalStore } from "react";
import { ActivityPage } from "./activity-page.js";
import { AgentsPage } from "./agents-page.js";
import { credentials, setToken } from "./api.js";
import { clearDesk, useDesk } from "./desk.js";
import { InboxPage, WaitingCount } from "./inbox-page.js";
import { KeysPage } from "./keys-page.js";
import { useRights } from "./rights.js";
import { hrefOf, type Route, useRoute } from "./route.js";
import { SessionPage } from "./session-page.js";
import { SessionsPage } from "./sessions-page.js";
import { SignIn } from "./sign-in.js";
import { UsersPage } from "./users-page.js";

const pages = new Map<string, ComponentType<Route>>([
  ["sessions", SessionsPage],
  ["session", SessionPage],
  ["inbox", InboxPage],
  ["users", UsersPage],
  ["agents", AgentsPage],
  ["activity", ActivityPage],
  ["keys", KeysPage],
]);

const menu = {
  sessions: "Sessions",
  inbox: "Inbox",
  users: "Users",
  agents: "Agents",
  activity: "Activity",
  keys: "Keys",
};

export function App(): ReactNode {
  const { token, refusal } = useSyncExternalStore(credentials.subscribe, credentials.getState);
  // Nothing that one token loaded may show under another.
  return token ? <Console key={token} /> : <SignIn refusal={refusal} />;
}

function Console(): ReactNode {
  const route = useRoute();
  const rights = useRights();
  useDesk(rights?.mayReply === true);
  const links = Object.entries(menu).filter(([page]) => page !== "keys" || rights?.mayManage);
  const Page = pages.get(route.page) ?? SessionsPage;
  const section = Page === SessionPage || Page === SessionsPage ? "sessions" : route.page;
  return (
    <>
      <header className="bar">
        <b>Sidecall</b>
        <nav aria-label="Console">
          {links.map(([page, label]) => (
            <a key={page} href={hrefOf(page)} aria-current={page === section ? "page" : undefined}>
              {label}
              {page === "inbox" && page !== section && <WaitingCount />}
            </a>
          ))}
        </nav>
        <button type="button" onClick={() => clearDesk() && setToken("")}>
          Sign out
        </button>
      </header>
      <main key={route.query.id}>
        <Page {...route} />
      </main>
    </>
  );
}
