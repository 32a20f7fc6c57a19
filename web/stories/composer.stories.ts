import type { DraftFile } from "sidecall/react";
import { ComposerStage, type ComposerStory } from "./composer-stage.js";

export default { title: "Composer", component: ComposerStage };

function fileOf(name: string, rest: Partial<DraftFile>): DraftFile {
  return { id: name, file: new File([], name), share: 0, ...rest };
}

const attachment = { id: "1", name: "", mediaType: "text/plain", size: 12_000 };

export const Buttons: ComposerStory = { args: { state: {}, hasButtons: true } };
export const Menu: ComposerStory = { args: { state: { draft: "Write to @an" } } };
export const Mentions: ComposerStory = {
  args: {
    state: {
      draft: "/refund @Ann Lee",
      mentions: [
        { type: "command", id: "refund", text: "/refund" },
        { type: "customer", id: "7", text: "@Ann Lee" },
      ],
    },
  },
};
export const Files: ComposerStory = {
  args: { state: { files: [fileOf("orders.xlsx", { attachment }), fileOf("heel.jpg", { share: 0.4 })] } },
};
export const RefusedFiles: ComposerStory = {
  args: {
    state: {
      files: [
        fileOf("IMG_1.HEIC", { problem: "image-format", format: "HEIC" }),
        fileOf("bank.pdf", { attachment, mayBeLocked: true }),
      ],
    },
  },
};
