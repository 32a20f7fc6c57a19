import { assetRoute } from "../http/assets.js";
import type { Route } from "../http/http.js";

// The page holds a management token and shows what strangers wrote, so it may run and reach only its own server.
const policy = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

/** The console's files, which hold no data. All that it shows comes from the admin services. */
export function consoleRoutes(): [string, Route][] {
  const file = (name: string, type: string): Route =>
    assetRoute(`web/console/${name}`, {
      "Content-Type": `${type}; charset=utf-8`,
      "Content-Security-Policy": policy,
      "Cache-Control": "no-cache",
      "Cross-Origin-Opener-Policy": "same-origin",
      "Referrer-Policy": "no-referrer",
      "X-Content-Type-Options": "nosniff",
    });
  // The page finds its files and the services relative to itself.
  const toPage: Route = {
    methods: ["GET", "HEAD"],
    handle: async () => ({ status: 308, header: new Headers({ Location: "../console" }) }),
  };
  return [
    ["/console", file("index.html", "text/html")],
    ["/console/", toPage],
    ["/console/main.js", file("main.js", "text/javascript")],
    ["/console/console.css", file("console.css", "text/css")],
  ];
}
