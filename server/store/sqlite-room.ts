import { randomBytes } from "node:crypto";
import { appendFileSync, readFileSync, rmSync, statfsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type Database from "better-sqlite3";
import { StoreFull } from "./store.js";

// Deleting is writing, so on a full disk it needs room that was kept for it. A file of filler beside the database
// keeps that room from other programs, and a cap on the database's pages keeps it from Sidecall's own writes.

const megabyte = 2 ** 20;
/** The write-ahead file is copied into the database once it holds this much, or a quarter of the reserve. */
const journalBytes = 4 * megabyte;

export interface Room {
  /** Runs a write, and throws StoreFull if there is no room for it. One that `frees` space may use the reserve. */
  write<Result>(run: () => Result, frees?: boolean): Result;
  /** Empties the write-ahead file, unless another process is using it. It never waits. */
  emptyJournal(): boolean;
  /** Whether a reader has kept the write-ahead file from being emptied for a long time. */
  isJournalHeld(): boolean;
  /** Takes the reserve back, as far as the disk allows. */
  refill(): void;
  isFull(): boolean;
}

export function createRoom(db: Database.Database, path: string): Room {
  const numberOf = (pragma: string): number => db.pragma(pragma, { simple: true }) as number;
  const pageBytes = numberOf("page_size");
  const maxFileBytes = db.memory ? Infinity : fileSizeLimit();
  const disk = (): Disk => (db.memory ? unknownDisk : diskOf(path));
  const capacity = Math.min(disk().size, maxFileBytes);
  const reserveBytes = Math.min(16 * megabyte, Math.max(megabyte, capacity / 8));
  const checkpointBytes = Math.min(journalBytes, reserveBytes / 4);
  const held = (): number => sizeOf(reserveOf(path));
  const fileBytes = (): number => numberOf("page_count") * pageBytes;
  /** A second reserve's worth is left free, for the write-ahead file and for what is on its way out of it. */
  const growth = (): number =>
    Math.max(0, Math.min(disk().free + held() - 2 * reserveBytes, maxFileBytes * 0.875 - fileBytes()));

  function capAt(bytes: number): void {
    db.pragma(`max_page_count = ${Math.min(2 ** 31, Math.floor(bytes / pageBytes))}`);
  }

  function cap(): void {
    capAt(fileBytes() + growth());
  }

  function emptyJournal(): boolean {
    const waitMs = numberOf("busy_timeout");
    db.pragma("busy_timeout = 0");
    try {
      return numberOf("wal_checkpoint(TRUNCATE)") === 0;
    } catch (error) {
      if (!lacksRoom(error)) throw error;
      return false;
    } finally {
      db.pragma(`busy_timeout = ${waitMs}`);
    }
  }

  function refill(): void {
    cap();
    if (db.memory) return;
    const missing = Math.min(reserveBytes, (disk().free + held()) / 2) - held();
    if (missing < megabyte / 4) return;
    // Random, since some file systems store zeros in no space at all.
    const filler = randomBytes(megabyte / 4);
    try {
      appendFileSync(reserveOf(path), Buffer.alloc(missing - (missing % filler.length), filler), { mode: 0o600 });
    } catch {
      // There is then less in reserve, and `isFull` tells of the cause.
    }
  }

  db.pragma(`wal_autocheckpoint = ${Math.floor(checkpointBytes / pageBytes)}`);
  db.pragma(`journal_size_limit = ${journalBytes}`);
  cap();
  // With plenty of room, writing the reserve can wait for the first sweep.
  if (disk().free < 1_024 * megabyte) refill();

  return {
    write(run, frees) {
      try {
        return run();
      } catch (error) {
        if (!lacksRoom(error)) throw error;
      }
      if (frees) releaseReserve(path);
      emptyJournal();
      try {
        if (frees) capAt(maxFileBytes);
        else cap();
        return run();
      } catch (cause) {
        throw lacksRoom(cause) ? new StoreFull("the disk is full", { cause }) : cause;
      } finally {
        if (frees) cap();
      }
    },
    emptyJournal,
    isJournalHeld: () => !db.memory && sizeOf(`${path}-wal`) > 2 * journalBytes && !emptyJournal(),
    refill,
    isFull() {
      const needed = Math.min(megabyte, capacity / 4);
      const inFile = growth() + numberOf("freelist_count") * pageBytes;
      return inFile < needed || disk().free + sizeOf(`${path}-wal`) < needed / 4;
    },
  };
}

/** Says whether there was one. */
export function releaseReserve(path: string): boolean {
  const isHeld = sizeOf(reserveOf(path)) > 0;
  if (isHeld) rmSync(reserveOf(path), { force: true });
  return isHeld;
}

export function lacksRoom(error: unknown): boolean {
  return /^(ENOSPC|SQLITE_(FULL|IOERR_(WRITE|SHMSIZE|TRUNCATE)))$/.test(Object(error).code);
}

function reserveOf(path: string): string {
  return `${path}-reserve`;
}

function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

interface Disk {
  size: number;
  free: number;
}

const unknownDisk: Disk = { size: Infinity, free: Infinity };

function diskOf(path: string): Disk {
  try {
    const { blocks, bavail, bsize } = statfsSync(dirname(path));
    // Some file systems answer with zeros.
    return blocks > 0 ? { size: blocks * bsize, free: bavail * bsize } : unknownDisk;
  } catch {
    return unknownDisk;
  }
}

/** What `ulimit -f` allows this process, where the system tells. */
function fileSizeLimit(): number {
  try {
    return Number(/^Max file size +(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1] ?? Infinity);
  } catch {
    return Infinity;
  }
}
