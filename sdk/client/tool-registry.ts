import * as limits from "../contract/limits.js";
import { type JsonObject, jsonSchemaOf } from "../contract/schema.js";
import { excess } from "../contract/text-size.js";
import type { PageToolSpec, Tool } from "../contract/tool.js";
import type { DeepPartial } from "../contract/widget.js";
import { wireEffects, wireModes } from "../contract/wire-names.js";
import { locationNow, type Scope, scopeNow } from "./scope.js";
import type { ToolCallItem } from "./state.js";

/** A widget that the page can show. A widget's schema is enough; `defineWidget` adds a React component. */
export interface PageWidget {
  name: string;
  component?: unknown;
}

export interface ToolContext {
  /** Unique across sessions, so it can serve as an idempotency key. */
  callId: string;
  /** Aborts when the run is stopped or the call's time is up. Once its conversation is left, only at `dispose`. */
  signal: AbortSignal;
  /** Who allowed the call: the user, the app's backend, or an earlier grant. Undefined if it needed no approval. */
  decidedBy?: ToolCallItem["decidedBy"];
}

export type ToolHandler<Input = JsonObject, Output = unknown> = (
  input: Input,
  context: ToolContext,
) => Output | Promise<Output>;

export interface ToolAvailability {
  /** Whether the tool can run now. Read for each manifest, and again when a call arrives. Defaults to true. */
  available?: boolean | (() => boolean);
  /** Why not, for the model. */
  unavailableReason?: string | (() => string | undefined);
}

export interface ToolOptions<Input = JsonObject> extends ToolAvailability {
  /**
   * What the tool acts on, such as a ticket's id. A call runs only while this is what it was when the model was offered
   * the tool. A constant lets it run on any page. By default, a tool that changes something is bound to the page's URL.
   */
  scope?: Scope | (() => Scope);
  /** Words for a call's card that only the page knows, in place of the tool's `summary`. */
  describe?(item: ToolCallItem): string | undefined;
  /**
   * Gets a call's input as the model writes it, for a preview. Nothing has validated or approved it yet. `signal` aborts
   * if the call then does not succeed, or the page leaves its scope first.
   */
  onInput?(partial: DeepPartial<Input>, context: ToolContext): void;
}

/** A tool that the page has. A frontend tool has a handler, and a human tool has whatever draws its question. */
export interface Registration extends ToolOptions {
  tool: Tool | (PageToolSpec & { kind?: undefined; mode?: "frontend" | "human" });
  handler?: ToolHandler;
  renderer?: unknown;
}

/** What the page can do now, in the shape that the protocol takes. */
export interface PageManifest {
  revision: number;
  tools: { name: string; unavailableReason: string; scope: string; declaration?: ReturnType<typeof declarationOf> }[];
  widgets: string[];
  context: { name: string; valueJson: string }[];
  location: string;
}

export interface ToolRegistry {
  /** Gives the function that removes this registration and no other. The newest for a name is the one used. */
  add(registration: Registration): () => void;
  get(name: string): Registration | undefined;
  /** As `add`, for a widget. */
  addWidget(widget: PageWidget): () => void;
  widgets(): readonly PageWidget[];
  setContext(name: string, value: unknown): () => void;
  manifest(): PageManifest;
  /** The manifest, for a request. */
  manifestToSend(): PageManifest;
  /** Whether the page has a tool or a widget that the last request did not name. */
  hasUnsentNames(): boolean;
  /** Of all the tools, widgets and values of context that the page has. */
  names(): string[];
  /** How many tools, widgets and values of context have ever been added. */
  additions(): number;
  nextAddition(): Promise<void>;
  /** Calls `listener` when a tool or a widget is registered or removed. Gives the function that stops that. */
  subscribe(listener: () => void): () => void;
}

export function createToolRegistry(widgets: readonly PageWidget[] = []): ToolRegistry {
  let registrations: Registration[] = [];
  const listeners = new Set<() => void>();
  let context: PageManifest["context"] = [];
  let revision = 0;
  let described = "";
  let sentNames = new Set<string>();
  let additions = 0;
  const awaitingAddition: (() => void)[] = [];

  const names = (): string[] => [...registrations.map(({ tool }) => tool.name), ...widgets.map(({ name }) => name)];

  function noteAddition(): void {
    additions++;
    for (const resolve of awaitingAddition.splice(0)) resolve();
  }

  function replace(next: Registration[], nextWidgets = widgets): void {
    registrations = next;
    widgets = nextWidgets;
    for (const listener of [...listeners]) listener();
  }

  return {
    add(registration) {
      noteAddition();
      replace([registration, ...registrations]);
      return () => replace(registrations.filter((other) => other !== registration));
    },
    get: (name) => registrations.find(({ tool }) => tool.name === name),
    addWidget(widget) {
      noteAddition();
      replace(registrations, [widget, ...widgets]);
      return () =>
        replace(
          registrations,
          widgets.filter((other) => other !== widget),
        );
    },
    widgets: () => widgets,
    setContext(name, value) {
      noteAddition();
      const entry = { name, valueJson: JSON.stringify(value) };
      context = context.filter((other) => other.name !== name);
      if (entry.valueJson) {
        const next = [...context, entry];
        // The server refuses a bad name, and with it the message that the context came with.
        const problem =
          (!name && "it has no name") ||
          excess("its name", name, limits.nameBytes) ||
          (next.length > limits.contextEntries && `there are over ${limits.contextEntries}`) ||
          excess("the context", next.flatMap(Object.values).join(""), limits.contextBytes);
        if (problem) console.warn(`Sidecall: the context "${name}" is left out: ${problem}`);
        else context = next;
      }
      return () => {
        context = context.filter((other) => other !== entry);
      };
    },
    manifest() {
      const newest = new Map([...registrations].reverse().map((each) => [each.tool.name, each]));
      const tools = [...newest].map(([name, each]) => ({
        name,
        unavailableReason: whyUnavailable(each) ?? "",
        scope: scopeNow(each),
        declaration: each.tool.kind === "tool" ? undefined : declarationOf(each.tool),
      }));
      const content = {
        tools,
        widgets: [...new Set(widgets.map(({ name }) => name))],
        context,
        location: locationNow(),
      };
      // Availability can change with no event, so the revision follows the content.
      const description = JSON.stringify(content);
      if (description !== described) revision++;
      described = description;
      return { revision, ...content };
    },
    manifestToSend() {
      sentNames = new Set(names());
      return this.manifest();
    },
    hasUnsentNames: () => names().some((name) => !sentNames.has(name)),
    names: () => [...names(), ...context.map(({ name }) => name)],
    additions: () => additions,
    nextAddition: () => new Promise((resolve) => awaitingAddition.push(resolve)),
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** Why a tool cannot run now, or undefined if it can. */
export function whyUnavailable({ available = true, unavailableReason }: ToolAvailability): string | undefined {
  if (typeof available === "function" ? available() : available) return undefined;
  return (typeof unavailableReason === "function" ? unavailableReason() : unavailableReason) || "not available now";
}

function declarationOf(tool: PageToolSpec & { mode?: "frontend" | "human" }) {
  return {
    description: tool.description,
    title: tool.title,
    mode: wireModes[tool.mode ?? "frontend"],
    effect: wireEffects[tool.effect ?? "mutating"],
    inputSchemaJson: tool.input && JSON.stringify(jsonSchemaOf(tool.input)),
    approval: tool.approval,
  };
}
