// What the fragments in the docs take for granted from the reader's app. Sidecall's own exports are not here: a sample
// imports them. This is no .d.ts, because `skipLibCheck` would then let a mistake here make a name `any`.

import type { IncomingMessage, ServerResponse } from "node:http";
import type { ReactNode } from "react";
import type { Tool, WidgetSchema } from "sidecall";
import type { createChatOverlay, WidgetProps } from "sidecall/react";
import type { Agent, BackendTool, LanguageModel, Principal, SidecallOptions } from "sidecall/server";
import type { Embed } from "../../sdk/embed/api.js";

type Product = { sku: string; name: string };

declare global {
  // Contracts, as docs/tools.md defines them.
  const cartAdd: Tool<{ sku: string; quantity: number }, { cartCount: number }, "frontend">;
  const checkoutConfirm: Tool<object, { confirmed: boolean }, "human">;
  const orderCancel: Tool<{ orderId: string }, unknown, "backend">;
  const search: Tool<{ query: string }, unknown, "backend">;
  const draftReply: Tool<{ text: string }, unknown, "frontend">;
  const openTicket: Tool<{ id: string }, unknown, "frontend">;
  const carousel: WidgetSchema<{ products: Product[] }, { addToCart: { sku: string } }>;

  const reply: import("sidecall").State<{ body: string }>;

  // The server.
  const weather: import("sidecall/server").AiTool;
  const OrderService: Parameters<typeof import("sidecall/services").serviceTools<"listOrders" | "cancelOrder">>[0];
  const transport: import("@connectrpc/connect").Transport;
  const model: LanguageModel;
  const agent: Agent;
  const agents: SidecallOptions["agents"];
  const authenticate: SidecallOptions["authenticate"];
  const waitUntil: (work: Promise<unknown>) => void;
  var sidecall: import("sidecall/server").Sidecall;
  const refund: BackendTool;
  const sessionId: string, trackingId: string, jwtSecret: string;
  const request: Request;
  const orders: {
    find(userId: string, id: string, options: { signal: AbortSignal }): Promise<object | undefined>;
    cancel(order: object, options: { idempotencyKey: string }): Promise<object>;
  };
  const catalog: { search(query: string): AsyncIterable<Product> };
  const queue: { add(job: object): Promise<unknown> };
  function exportPage(userId: string, page: number, options: { signal: AbortSignal }): Promise<void>;
  function site(request: IncomingMessage, response: ServerResponse): void;
  function fromCookie(request: Request): Principal | null;
  function isAbusive(text: string, user: Principal): Promise<boolean>;
  function tokenFor(user: Principal, refresh?: boolean): Promise<string>;
  function bill(user: Principal, inputTokens: number, outputTokens: number, options: object): Promise<void>;
  function notify(user: Principal, sessionId: string): Promise<void>;

  // Other runtimes.
  type BunServer = { requestIP(request: Request): { address: string } | null };
  type DenoHandler = (request: Request, info: { remoteAddr: { hostname: string } }) => Promise<Response>;
  const Bun: {
    serve(options: {
      hostname: string;
      port: number;
      idleTimeout: number;
      fetch(request: Request, server: BunServer): Promise<Response>;
    }): void;
  };
  const Deno: { serve(options: { hostname: string; port: number }, handler: DenoHandler): void };

  // The page.
  var Sidecall: Embed;
  const overlay: ReturnType<typeof createChatOverlay>;
  const user: Principal | undefined;
  const isSignedIn: boolean;
  const product: Product & { price: number };
  const cart: { add(sku: string, quantity?: number): Promise<number> };
  const ticketId: string;
  function setReply(text: string): void;
  function setPreview(text: string): void;
  function setUp(): void;
  function Shop(): ReactNode;
  function Carousel(props: WidgetProps<typeof carousel>): ReactNode;
  function Forecast(props: { days: unknown }): ReactNode;
}
