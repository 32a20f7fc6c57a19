// A site's own script, with a modal of each kind. `openModal(kind)` shows one.
import "bootstrap/dist/css/bootstrap.css";
import * as Dialog from "@radix-ui/react-dialog";
import { Modal } from "bootstrap";
import { createRoot } from "react-dom/client";

const centred = { position: "fixed", zIndex: 2000, top: "20%", left: "10%", margin: 0, background: "#fff" };
const form = (
  <form
    className="modal-content p-4"
    onSubmit={(event) => {
      event.preventDefault();
      window.seen.push("submit");
    }}
  >
    <input aria-label="Street" />
    <button type="submit">Save address</button>
  </form>
);

const modals = {
  native: (
    <dialog ref={(dialog) => dialog?.showModal()} style={centred}>
      {form}
    </dialog>
  ),
  radix: (
    <Dialog.Root defaultOpen>
      <Dialog.Portal>
        <Dialog.Overlay style={{ position: "fixed", inset: 0, background: "#0008" }} />
        <Dialog.Content aria-describedby={undefined} style={{ ...centred, translate: "10px" }}>
          <Dialog.Title>Address</Dialog.Title>
          {form}
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  ),
  bootstrap: (
    <div ref={(element) => element && new Modal(element).show()} className="modal fade" tabIndex={-1}>
      <div className="modal-dialog">{form}</div>
    </div>
  ),
};

window.seen = [];
window.openModal = (kind) => createRoot(document.body.appendChild(document.createElement("div"))).render(modals[kind]);
