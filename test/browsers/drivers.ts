import { spawn } from "node:child_process";
import { once } from "node:events";
import { launch } from "puppeteer-core";
import { vi } from "vitest";
import { freePort } from "../../scripts/free-port.mjs";
import { ensureProgram } from "../../scripts/programs.mjs";

/** All that the flows need of a browser. Clicks and keys are real input, which a modal or an overlay can swallow. */
export interface Driver {
  goto(url: string): Promise<unknown>;
  reload(): Promise<unknown>;
  /** `run` is sent as text, and its arguments and result as JSON. */
  evaluate(run: (...args) => unknown, ...args: unknown[]): Promise<unknown>;
  click(x: number, y: number): Promise<unknown>;
  /** "\n" is Enter. */
  type(text: string): Promise<unknown>;
  close(): Promise<unknown>;
}

const [width, height] = [1280, 800];

export async function startFirefox(): Promise<Driver> {
  const browser = await launch({
    browser: "firefox",
    executablePath: ensureProgram("firefox-esr", "firefox-esr"),
    defaultViewport: { width, height },
    extraPrefsFirefox: { "datareporting.policy.dataSubmissionEnabled": false, "toolkit.telemetry.enabled": false },
    timeout: 120_000,
  });
  const page = await browser.newPage();
  return {
    goto: (url) => page.goto(url),
    reload: () => page.reload(),
    evaluate: (run, ...args) => page.evaluate(run, ...args),
    click: (x, y) => page.mouse.click(x, y),
    type: (text) => page.keyboard.type(text),
    close: () => browser.close(),
  };
}

/** WebKitGTK has no headless mode, so it gets a display of its own. */
export async function startWebKit(): Promise<Driver> {
  const programs = [ensureProgram("Xvfb", "xvfb"), ensureProgram("WebKitWebDriver", "webkit2gtk-driver")];
  const screen = spawn(programs[0], ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", `${width}x${height}x24`], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const display = String((await once(screen.stdout, "data"))[0]).trim();
  const port = await freePort();
  // In a process group of its own, which the browser joins.
  const server = spawn(programs[1], [`--port=${port}`, "--host=127.0.0.1"], {
    env: { ...process.env, DISPLAY: `:${display}` },
    stdio: "ignore",
    detached: true,
  });
  async function close() {
    process.kill(-server.pid, "SIGKILL");
    screen.kill();
    await once(screen, "exit");
  }

  async function post(path, body = {}) {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method: "POST", body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`WebDriver's ${path}: ${value.error}: ${value.message}`);
    return value;
  }

  const session = await vi
    .waitFor(() => fetch(`http://127.0.0.1:${port}/status`), { timeout: 60_000 })
    .then(() => post("/session", { capabilities: {} }))
    .catch((error) => close().then(() => Promise.reject(error)));
  const command = (name, body?) => post(`/session/${session.sessionId}/${name}`, body);
  const act = (type, actions) => command("actions", { actions: [{ type, id: type, actions }] });
  const press = (kind, fields) => ["Down", "Up"].map((edge) => ({ type: kind + edge, ...fields }));
  const keyOf = (character) => (character === "\n" ? "\uE007" : character);
  return {
    goto: (url) => command("url", { url }),
    reload: () => command("refresh"),
    evaluate: (run, ...args) => command("execute/sync", { script: `return (${run})(...arguments)`, args }),
    click: (x, y) => act("pointer", [{ type: "pointerMove", x, y }, ...press("pointer", { button: 0 })]),
    type: (text) =>
      act(
        "key",
        [...text].flatMap((character) => press("key", { value: keyOf(character) })),
      ),
    close,
  };
}
