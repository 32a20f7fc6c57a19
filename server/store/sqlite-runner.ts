import type Database from "better-sqlite3";
import { paced } from "../pace.js";
import { Postponed, removal, type Sql, type SqlOptions } from "./sql.js";
import type { Room } from "./sqlite-room.js";

/** Each size of batch is a statement of its own, so only the small ones stay prepared. */
const maxValuesKept = 24;

/** Runs the work beside the log's commits, each piece as its options ask. */
export function createRunner(db: Database.Database, room: Room) {
  const prepared = new Map<string, Database.Statement>();

  function write<Result>(run: () => Result, { durable = true, frees }: SqlOptions): Result {
    if (frees && room.isJournalHeld()) throw new Postponed();
    if (!durable) db.exec("PRAGMA synchronous = NORMAL");
    try {
      return room.write(run, frees);
    } finally {
      if (!durable) db.exec("PRAGMA synchronous = FULL");
    }
  }

  function execute(text: string, values: unknown[], options: SqlOptions): unknown[] {
    // The file is Sidecall's own, so its tables have no prefix.
    const statement = prepared.get(text) ?? db.prepare(text.replaceAll("sidecall_", ""));
    if (values.length <= maxValuesKept) prepared.set(text, statement);
    if (statement.readonly) return statement.all(values);
    if (statement.reader) return write(() => statement.all(values), options);
    write(() => statement.run(values), options);
    return [];
  }

  const sql: Sql = async <Row>(text: string, values: unknown[], options: SqlOptions = {}) => {
    const run = (): Row[] => execute(text, values, options) as Row[];
    return options.bulk ? paced(run) : run();
  };

  return { sql, remove: <Result>(slice: () => Result): Promise<Result> => paced(() => write(slice, removal)) };
}
