import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Records } from "./records.js";

/** CSV files behind links that cannot be guessed, since a link carries no token. */
export function createDownloads(records: Records) {
  const files = records<string>("downloads");
  return {
    /** Gives the file's path. */
    save(name: string, rows: (string | number)[][]): string {
      const path = `/downloads/${randomUUID()}/${name}`;
      const quote = (cell: string | number): string => `"${String(cell).replaceAll('"', '""')}"`;
      files.set(path, rows.map((row) => `${row.map(quote).join(",")}\r\n`).join(""));
      return path;
    },
    serve({ url = "" }: IncomingMessage, response: ServerResponse, next: () => void): void {
      const csv = url.startsWith("/downloads/") ? files.get(url) : undefined;
      if (csv === undefined) next();
      else response.writeHead(200, { "content-type": "text/csv", "content-disposition": "attachment" }).end(csv);
    },
  };
}
