// A site with three pages, on the router that its HTML names. Each page has a tool and a context of its own.
import { lazy, StrictMode, Suspense, use, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import {
  BrowserRouter,
  createBrowserRouter,
  createHashRouter,
  HashRouter,
  Link,
  Outlet,
  redirect,
  useLocation,
  useNavigate,
  useParams,
  useRoutes,
  useSubmit,
} from "react-router";
import { RouterProvider } from "react-router/dom";
import { ChatOverlay, ChatOverlayProvider, createChatOverlay, useFrontendTool, usePageContext } from "sidecall/react";
import { fullLoads, spec } from "./tools.js";

const overlay = createChatOverlay({ basePrefix: "/chat" });
const slow = () => fetch("/slow");
const ran = (what) => fetch(`/ran/${what}`, { method: "POST", keepalive: true }).then(() => "done");

function Layout() {
  const navigate = useNavigate();
  // This changes with the URL, before a page that is loading has registered anything.
  usePageContext("path", useLocation().pathname);
  const ways = {
    ...fullLoads,
    awaited: (to) => navigate(to),
    unawaited: (to) => void navigate(to),
    late: (to) => slow().then(() => navigate(to)),
    nowhere() {},
  };
  async function go({ how, to }) {
    await ways[how](to);
    return "moved";
  }
  useFrontendTool(spec("go"), go);
  useFrontendTool(spec("show", { effect: "read-only" }), go);
  useFrontendTool(spec("save"), () => ran("save"));
  useFrontendTool(spec("save.anywhere"), () => ran("save"), { scope: "app" });
  useFrontendTool(spec("save.approved", { approval: true }), () => ran("save"));
  return (
    <>
      {["/", "/till", "/loader", "/fallback", "/tickets/1", "/tickets/2"].map((to) => (
        <Link key={to} to={to}>
          {to}
        </Link>
      ))}
      <Outlet />
      <ChatOverlay />
    </>
  );
}

/** Only a data router has actions. */
function Order() {
  const submit = useSubmit();
  useFrontendTool(spec("go"), ({ to }) => {
    void submit({ to }, { method: "post" });
    return "moved";
  });
  return <ChatOverlay />;
}

async function placeOrder({ request }) {
  await slow();
  return redirect((await request.formData()).get("to"));
}

function Page({ name }) {
  usePageContext("page", name);
  useFrontendTool(spec(`${name}.use`), () => name);
  return <h1>{name}</h1>;
}

function Editor({ ticket, scope }) {
  const [draft, setDraft] = useState("");
  useFrontendTool(spec("draft"), ({ text }) => setDraft(text), { scope });
  return (
    <h1>
      Ticket {ticket}: {draft || "empty"}
    </h1>
  );
}

function Ticket() {
  const { id } = useParams();
  if (window.tickets?.[id]) use(window.tickets[id]);
  return <Editor key={id} ticket={id} />;
}

/** Shows any ticket at one URL. */
function Inbox() {
  const [ticket, setTicket] = useState(1);
  return (
    <>
      <button type="button" onClick={() => setTicket(ticket + 1)}>
        Next ticket
      </button>
      <Editor ticket={ticket} scope={ticket} />
    </>
  );
}

function Fetching() {
  const [isLoaded, setLoaded] = useState(false);
  useEffect(() => void slow().then(() => setLoaded(true)), []);
  return isLoaded && <Till />;
}

const Till = () => <Page name="till" />;
const LazyTill = lazy(() => slow().then(() => ({ default: Till })));

const routes = [
  { path: "/order", Component: Order, action: placeOrder },
  {
    Component: Layout,
    HydrateFallback: () => null,
    children: [
      { path: "/", element: <Page name="home" /> },
      { path: "/till", Component: Till },
      { path: "/loader", Component: Till, loader: () => slow().then(() => null) },
      { path: "/lazy", lazy: () => slow().then(() => ({ Component: Till })) },
      { path: "/suspends", Component: LazyTill },
      { path: "/fallback", element: <Suspense fallback="Loading">{<LazyTill />}</Suspense> },
      { path: "/fetches", Component: Fetching },
      { path: "/bare", element: <h1>bare</h1> },
      { path: "/tickets/:id", Component: Ticket },
      { path: "/inbox", Component: Inbox },
    ],
  },
];

const Routes = () => useRoutes(routes);
const routers = {
  data: () => <RouterProvider router={createBrowserRouter(routes)} />,
  "data hash": () => <RouterProvider router={createHashRouter(routes)} />,
  BrowserRouter: () => <BrowserRouter>{<Routes />}</BrowserRouter>,
  HashRouter: () => <HashRouter>{<Routes />}</HashRouter>,
};

const container = document.getElementById("app");
createRoot(container).render(
  <StrictMode>
    <ChatOverlayProvider overlay={overlay}>{routers[container.dataset.router]()}</ChatOverlayProvider>
  </StrictMode>,
);
