import { type ActionFunctionArgs, Form, useActionData } from "react-router";
import { GrantList, MemoryList } from "sidecall/react";
import { phrases } from "../phrases.js";
import { digests } from "../tickets.js";
import { Asks } from "./asks.js";
import { changeDesk, useDesk } from "./desk-api.js";

export async function saveSettings({ request }: ActionFunctionArgs) {
  const form = await request.formData();
  return changeDesk({
    settings: { teamName: String(form.get("teamName")), digest: String(form.get("digest")), away: form.has("away") },
  });
}

/** An ordinary form, with no tool written for it. The assistant uses it through page control. */
export function SettingsPage() {
  const { teamName, digest, away } = useDesk().settings;
  const saved = useActionData<typeof saveSettings>();
  return (
    <>
      <h1>Settings</h1>
      <p className="muted">
        Nobody wrote a tool for this form. The assistant reads the page, and asks before it touches it.
      </p>
      <Form method="post" className="card settings">
        <label>
          Team name <input name="teamName" defaultValue={teamName} required maxLength={60} />
        </label>
        <label>
          Digest
          <select name="digest" defaultValue={digest}>
            {digests.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        </label>
        <label className="check">
          <input type="checkbox" name="away" defaultChecked={away} /> Away from the desk
        </label>
        <footer>
          <output className="muted">{saved && (saved.error ?? "Saved.")}</output>
          <button type="submit" className="primary">
            Save
          </button>
        </footer>
      </Form>
      <Asks phrases={phrases.settings} />
      <div className="card kept">
        <MemoryList />
        <GrantList />
      </div>
    </>
  );
}
