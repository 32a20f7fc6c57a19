import * as limits from "../contract/limits.js";
import { overTextLimit, type Uploader } from "./attachments.js";
import { failureOf, hasReason } from "./errors.js";
import { randomId } from "./platform.js";
import type { DraftFile } from "./state.js";

/** The files of the message that is being written. Each uploads at once, unless it has a problem. */
export function createDraftFiles(uploader: Uploader, onChange: (files: readonly DraftFile[]) => void) {
  let files: readonly DraftFile[] = [];
  const uploads = new Map<string, AbortController>();

  function replace(next: readonly DraftFile[]): void {
    files = withProblems(next);
    const due = files.filter(({ attachment, problem, error }) => !attachment && !problem && !error);
    for (const [id, controller] of uploads) {
      if (due.some((each) => each.id === id)) continue;
      controller.abort();
      uploads.delete(id);
    }
    for (const each of due) if (!uploads.has(each.id)) begin(each);
    onChange(files);
  }

  function change(id: string, fields: Partial<DraftFile>): void {
    replace(files.map((each) => (each.id === id ? { ...each, ...fields } : each)));
  }

  function retry(id: string): void {
    change(id, { share: 0, error: undefined, cause: undefined });
  }

  function begin({ id, file, ready }: DraftFile): void {
    const controller = new AbortController();
    const { signal } = controller;
    const note = (fields: Partial<DraftFile>): void => void (signal.aborted || change(id, fields));
    uploads.set(id, controller);
    async function upload(): Promise<void> {
      const prepared = await (ready ? { ready } : uploader.prepare(file, { signal }));
      // Its new size may put it over a limit, which aborts this.
      note(prepared);
      if (!("ready" in prepared) || signal.aborted) return;
      const attachment = await uploader.send(prepared.ready, { signal, onProgress: (share) => note({ share }) });
      note({ attachment, share: 1 });
    }
    upload().catch((error) => note(hasReason(error, "file-not-taken") ? { problem: "not-taken" } : failureOf(error)));
  }

  return {
    add: (given: Iterable<File>): void =>
      replace([...files, ...Array.from(given, (file) => ({ id: randomId(), file, share: 0 }))]),
    remove: (id: string): void => replace(files.filter((each) => each.id !== id)),
    retry,
    /** Tries again those that only the line held up. */
    resume(): void {
      for (const { id, cause } of files) if (cause?.kind === "unreachable") retry(id);
    },
    clear: (): void => void (files.length > 0 && replace([])),
  };
}

/** These pass when another file is removed. */
const sharedProblems = ["texts-too-large", "too-many-files", "files-too-large"];

function withProblems(files: readonly DraftFile[]): DraftFile[] {
  const overText: unknown[] = overTextLimit(files.flatMap(({ attachment }) => attachment ?? []));
  let [count, bytes] = [0, 0];
  const problemOf = ({ ready, attachment, problem }: DraftFile): DraftFile["problem"] => {
    if (problem && !sharedProblems.includes(problem)) return problem;
    if (overText.includes(attachment)) return "texts-too-large";
    if (++count > limits.messageAttachments) return "too-many-files";
    bytes += ready?.size ?? 0;
    return ready && bytes > limits.messageAttachmentBytes ? "files-too-large" : undefined;
  };
  return files.map((each) => {
    const problem = problemOf(each);
    return problem === each.problem ? each : { ...each, problem };
  });
}
