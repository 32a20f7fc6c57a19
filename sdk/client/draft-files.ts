import * as limits from "../contract/limits.js";
import { overTextLimit } from "./attachments.js";
import { failureOf } from "./errors.js";
import { randomId } from "./platform.js";
import type { DraftFile } from "./state.js";
import type { AttachmentCommands } from "./types.js";

/** The files of the message that is being written. Each uploads at once, unless it is over a limit. */
export function createDraftFiles(
  upload: AttachmentCommands["upload"],
  onChange: (files: readonly DraftFile[]) => void,
) {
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

  function begin({ id, file }: DraftFile): void {
    const controller = new AbortController();
    const { signal } = controller;
    const note = (fields: Partial<DraftFile>): void => void (signal.aborted || change(id, fields));
    uploads.set(id, controller);
    upload(file, { signal, onProgress: (share) => note({ share }) }).then(
      (attachment) => note({ attachment, share: 1 }),
      (error) => note(failureOf(error)),
    );
  }

  return {
    add: (given: Iterable<File>): void =>
      replace([...files, ...Array.from(given, (file) => ({ id: randomId(), file, share: 0 }))]),
    remove: (id: string): void => replace(files.filter((each) => each.id !== id)),
    retry: (id: string): void => change(id, { share: 0, error: undefined, cause: undefined }),
    clear: (): void => void (files.length > 0 && replace([])),
  };
}

function withProblems(files: readonly DraftFile[]): DraftFile[] {
  const overText: unknown[] = overTextLimit(files.flatMap(({ attachment }) => attachment ?? []));
  let [count, bytes] = [0, 0];
  const problemOf = ({ file, attachment }: DraftFile): DraftFile["problem"] => {
    if (file.size > limits.attachmentBytes) return "file-too-large";
    if (overText.includes(attachment)) return "texts-too-large";
    if (++count > limits.messageAttachments) return "too-many-files";
    bytes += file.size;
    return bytes > limits.messageAttachmentBytes ? "files-too-large" : undefined;
  };
  return files.map((each) => {
    const problem = problemOf(each);
    return problem === each.problem ? each : { ...each, problem };
  });
}
