import { GrantScope } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { startApp } from "../session/app.js";
import { importGenerated, protoWith } from "./buf.js";

const source = `
  message Customer { string full_name = 1; }
  message Refund {
    Customer customer = 1;
    // In euros.
    int32 amount_due = 2 [(buf.validate.field).int32.lte = 100];
    int64 ticket_id = 3;
  }
  service Desk {
    rpc Pay(Refund) returns (Customer) {
      option (sidecall.v1.tool) = {
        name: "pay"
        mode: TOOL_MODE_BACKEND
        summary: "Refund €{amount_due} to {customer.full_name}"
        editable: ["amount_due"]
        remember_by: ["ticket_id"]
      };
    }
  }`;

test("a .proto declares a summary, editable fields and what a grant covers", async () => {
  const { pay } = await importGenerated(protoWith(source), "app_sidecall.js", "target=js");
  const amounts = [];
  const input = { customer: { fullName: "Ann" }, amountDue: 40, ticketId: "7" };
  const tools = [implement(pay, ({ amountDue }) => amounts.push(amountDue) && {})];
  const app = await startApp({ model: scriptedModel(({ step }) => (step ? "Done" : { call: pay, input })), tools });
  const { sessionId, turn } = await app.ask("go");
  const [{ callId, summary, terms }] = turn.pendingCalls;
  expect({ summary, ...terms }).toMatchObject({ summary: "Refund €40 to Ann", editable: ["amountDue"], covers: "7" });
  expect(terms.inputSchemaJson).toContain("In euros.");

  const decision = { sessionId, callId, approved: true, wait: true, remember: GrantScope.SESSION };
  await expect(app.rpc.decideApproval({ ...decision, inputJson: '{"amountDue":101}' })).rejects.toThrow(/100/);
  await app.rpc.decideApproval({ ...decision, inputJson: '{"amountDue":0}' });
  await app.ask("again", { sessionId });
  expect(amounts).toEqual([0, 40]);
});
