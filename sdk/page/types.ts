import type { PageWords } from "./words.js";

export interface PageControlOptions {
  /** A CSS selector for the parts of the page that the assistant may use. Defaults to all of it. */
  within?: string;
  /** Goes to a path with the app's router. By default, the browser loads the page. */
  navigate?(path: string): unknown;
  /** In place of the English words. */
  strings?: PageWords;
}
