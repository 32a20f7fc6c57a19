// Pages beside the recipe's, with an assistant of their own, for the tests of navigation.

const slowPage = `
  import { connection } from "next/server";
  import { Tools } from "../tools.jsx";

  // Longer than the client waits for a page that gives no sign of loading.
  export default async function Page() {
    await connection();
    await new Promise((resolve) => setTimeout(resolve, 2_500));
    return <Tools name="till" />;
  }`;

export const tripRoutes = {
  "app/trip/assistant/[...path]/route.js": `
    import { createSidecall, defineAgent } from "sidecall/server";
    import { scriptedModel } from "sidecall/testing";

    const model = scriptedModel(({ text, step, has, context }) => {
      if (step === 0) return { call: "go", input: { to: text } };
      return \`Offered [\${["home", "till"].filter((name) => has(name))}], sees \${context.page}.\`;
    });

    export function POST(request) {
      globalThis.trip ??= createSidecall({
        agents: { trip: defineAgent({ model, pageTools: true }) },
        authenticate: () => ({ userId: "me" }),
        prefix: "/trip/assistant",
        database: ":memory:",
      });
      return globalThis.trip.fetch(request);
    }`,
  "app/trip/layout.jsx": `
    "use client";
    import { usePathname, useRouter } from "next/navigation";
    import { useState } from "react";
    import { ChatOverlay, ChatOverlayProvider, createChatOverlay, useFrontendTool, usePageContext } from "sidecall/react";

    function Navigation() {
      const router = useRouter();
      usePageContext("path", usePathname());
      const go = { name: "go", description: "Go.", effect: "read-only", input: { type: "object" } };
      useFrontendTool(go, ({ to }) => (to === "back" ? router.back() : router.push(to)));
      return null;
    }

    export default function Layout({ children }) {
      const [overlay] = useState(() => createChatOverlay({ basePrefix: "/trip/assistant" }));
      return (
        <ChatOverlayProvider overlay={overlay}>
          <Navigation />
          {children}
          <section id="trip" style={{ "--sc-inset": "120px" }}><ChatOverlay /></section>
        </ChatOverlayProvider>
      );
    }`,
  "app/trip/tools.jsx": `
    "use client";
    import { useFrontendTool, usePageContext } from "sidecall/react";

    export function Tools({ name }) {
      usePageContext("page", name);
      useFrontendTool({ name, description: name, effect: "read-only" }, () => name);
      return <h1>{name}</h1>;
    }`,
  "app/trip/page.jsx": `
    import { Tools } from "./tools.jsx";
    export default function Page() { return <Tools name="home" />; }`,
  "app/trip/slow/page.jsx": slowPage,
  "app/trip/streamed/page.jsx": slowPage,
  "app/trip/streamed/loading.jsx": "export default function Loading() { return <p>Loading</p>; }",
};
