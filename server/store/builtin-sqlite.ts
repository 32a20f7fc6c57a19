import type Database from "better-sqlite3";

// Bun and Deno cannot load better-sqlite3, and both have node:sqlite. This gives it the part of better-sqlite3's
// interface that the store uses. Node 20 has no node:sqlite, and so no types for it either.

type Row = Record<string, unknown>;

interface BuiltinStatement {
  run(...values: unknown[]): unknown;
  get(...values: unknown[]): Row | undefined;
  all(...values: unknown[]): Row[];
  iterate(...values: unknown[]): Iterable<Row>;
  columns(): unknown[];
  setAllowUnknownNamedParameters(isAllowed: boolean): void;
}

interface BuiltinDatabase {
  readonly isTransaction: boolean;
  prepare(text: string): BuiltinStatement;
  exec(text: string): void;
  close(): void;
}

/** The faults that the store tells apart, by SQLite's extended result codes. */
const codeNames: Record<number, string> = {
  5: "SQLITE_BUSY",
  13: "SQLITE_FULL",
  778: "SQLITE_IOERR_WRITE",
  1546: "SQLITE_IOERR_TRUNCATE",
  4874: "SQLITE_IOERR_SHMSIZE",
};

export const needsBuiltinSqlite = "bun" in process.versions || "deno" in process.versions;

export function openBuiltinSqlite(path: string): Database.Database {
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite") as {
    DatabaseSync: new (path: string) => BuiltinDatabase;
  };
  const db = new DatabaseSync(path);
  const exec = (text: string): void => withCodes(() => db.exec(text));
  exec("PRAGMA busy_timeout = 5000");

  function prepare(text: string) {
    const statement = withCodes(() => db.prepare(text));
    statement.setAllowUnknownNamedParameters(true);
    let shape: (row: Row) => unknown = withBuffers;
    const adapted = {
      reader: statement.columns().length > 0,
      readonly: /^\s*(SELECT|WITH)\b/i.test(text) && !/\b(INSERT|UPDATE|DELETE)\s/i.test(text),
      run: (...values: unknown[]) => withCodes(() => statement.run(...bindable(values))),
      all: (...values: unknown[]) => withCodes(() => statement.all(...bindable(values))).map(shape),
      get(...values: unknown[]) {
        const row = withCodes(() => statement.get(...bindable(values)));
        return row && shape(row);
      },
      *iterate(...values: unknown[]) {
        for (const row of statement.iterate(...bindable(values))) yield shape(row);
      },
      pluck() {
        shape = (row) => Object.values(withBuffers(row))[0];
        return adapted;
      },
    };
    return adapted;
  }

  function transaction(work: (...values: unknown[]) => unknown) {
    const begunWith =
      (begin: string) =>
      (...values: unknown[]) => {
        exec(begin);
        try {
          const result = work(...values);
          exec("COMMIT");
          return result;
        } finally {
          if (db.isTransaction) exec("ROLLBACK");
        }
      };
    return Object.assign(begunWith("BEGIN"), { immediate: begunWith("BEGIN IMMEDIATE") });
  }

  function pragma(text: string, { simple = false } = {}): unknown {
    const statement = prepare(`PRAGMA ${text}`);
    return simple ? statement.pluck().all()[0] : statement.all();
  }

  const adapted = { memory: path === ":memory:", prepare, exec, transaction, pragma, close: () => db.close() };
  return adapted as unknown as Database.Database;
}

function bindable(values: unknown[]): unknown[] {
  return values.flat().map((value) => value ?? null);
}

function withBuffers(row: Row): Row {
  for (const [name, value] of Object.entries(row)) {
    if (value instanceof Uint8Array) row[name] = Buffer.from(value.buffer, value.byteOffset, value.length);
  }
  return row;
}

function withCodes<Result>(run: () => Result): Result {
  try {
    return run();
  } catch (error) {
    const code = codeNames[Object(error).errcode];
    throw code ? Object.assign(error as Error, { code }) : error;
  }
}
