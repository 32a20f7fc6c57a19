export { createMcpClient, type McpClient } from "./client.js";
export type { McpClientOptions, McpHttpServer, McpStdioServer, McpToolSpec } from "./options.js";
