// Stands in for an app's own database, which Sidecall knows nothing about.
import Database from "better-sqlite3";

/** JSON values by key. */
export interface Table<Value> {
  get(key: string): Value | undefined;
  set(key: string, value: Value): void;
  delete(key: string): void;
  values(): Value[];
}

export type Records = <Value>(table: string) => Table<Value>;

/** The SQLite file is made when it is first used. */
export function openRecords(file = ":memory:"): Records {
  let database: Database.Database | undefined;
  function prepare(sql: string) {
    database ??= new Database(file).exec(
      "CREATE TABLE IF NOT EXISTS records (kind, key, json, PRIMARY KEY (kind, key))",
    );
    return database.prepare<string[], { json: string }>(sql);
  }
  return (kind) => ({
    get(key) {
      const row = prepare("SELECT json FROM records WHERE kind = ? AND key = ?").get(kind, key);
      return row && JSON.parse(row.json);
    },
    set: (key, value) => void prepare("REPLACE INTO records VALUES (?, ?, ?)").run(kind, key, JSON.stringify(value)),
    delete: (key) => void prepare("DELETE FROM records WHERE kind = ? AND key = ?").run(kind, key),
    values: () =>
      prepare("SELECT json FROM records WHERE kind = ?")
        .all(kind)
        .map((row) => JSON.parse(row.json)),
  });
}
