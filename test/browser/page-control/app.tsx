// A React app that has no tools of its own. It also gives tests the page tools with no chat, for any markup.
import { type ReactNode, StrictMode, useState } from "react";
import { createPortal } from "react-dom";
import { createRoot } from "react-dom/client";
import { BrowserRouter, useLocation, useNavigate } from "react-router";
import { ChatOverlay, ChatOverlayProvider, createChatOverlay, usePageControl } from "sidecall/react";
import { createPageTools } from "../../../sdk/page/tools.js";

function Profile(): ReactNode {
  const [form, setForm] = useState({ name: "", size: "S", gift: false });
  const [people, setPeople] = useState(["Ada", "Bob", "Cem"]);
  const [isAsking, setAsking] = useState(false);
  const change = (next: Partial<typeof form>): void => setForm({ ...form, ...next });
  Object.assign(window, { setPeople });
  return (
    <main>
      <h1>Page {useLocation().pathname}</h1>
      <label>
        Name <input value={form.name} onChange={({ target }) => change({ name: target.value.toUpperCase() })} />
      </label>
      <select aria-label="Size" value={form.size} onChange={({ target }) => change({ size: target.value })}>
        <option value="S">Small</option>
        <option value="L">Large</option>
      </select>
      <label>
        <input type="checkbox" checked={form.gift} onChange={({ target }) => change({ gift: target.checked })} /> Gift
      </label>
      <p id="state">{Object.values(form).join(" ")}</p>
      {people.map((person, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: so that React gives one person's button to the next
        <div key={index} className="person">
          {person}{" "}
          <button type="button" onClick={() => setPeople(people.filter((other) => other !== person))}>
            Remove
          </button>
        </div>
      ))}
      <button type="button" onClick={() => setAsking(true)}>
        Help
      </button>
      {isAsking &&
        createPortal(
          <div role="dialog" aria-modal aria-label="Advice">
            <button type="button" onClick={() => setAsking(false)}>
              Thanks
            </button>
          </div>,
          document.body,
        )}
    </main>
  );
}

function App(): ReactNode {
  usePageControl({ within: "main", navigate: useNavigate() });
  return (
    <>
      <nav>Outside</nav>
      <Profile />
      <ChatOverlay />
    </>
  );
}

Object.assign(window, { createPageTools });
const root = document.getElementById("app");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <BrowserRouter>
        <ChatOverlayProvider overlay={createChatOverlay({ basePrefix: "/chat" })}>
          <App />
        </ChatOverlayProvider>
      </BrowserRouter>
    </StrictMode>,
  );
}
