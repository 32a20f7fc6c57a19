import { useEffect } from "react";
import { type ActionFunctionArgs, Form, useActionData, useNavigation, useParams } from "react-router";
import { usePageContext, useSharedState } from "sidecall/react";
import { drafts } from "../contract.js";
import { phrases } from "../phrases.js";
import { Asks } from "./asks.js";
import { Badges } from "./badges.js";
import { changeDesk, useDesk } from "./desk-api.js";
import { NotFound } from "./layout.js";

export async function sendReply({ request, params }: ActionFunctionArgs) {
  const text = String((await request.formData()).get("text"));
  return changeDesk({ reply: { ticketId: Number(params.id), text } });
}

export function TicketPage() {
  const { id } = useParams();
  const ticket = useDesk().tickets.find((each) => String(each.id) === id);
  usePageContext("ticket", ticket);
  if (!ticket) return <NotFound />;
  const dollars = (amounts: number[]): string => amounts.map((amount) => `$${amount}`).join(" + ") || "Nothing";
  const facts = {
    Customer: ticket.customer,
    Order: ticket.orderId,
    Paid: dollars(ticket.payments),
    Refunded: dollars(ticket.refunds.map(({ amount }) => amount)),
  };
  return (
    <>
      <div className="title">
        <h1>
          {ticket.subject} <span className="muted">#{ticket.id}</span>
        </h1>
        <Badges ticket={ticket} />
      </div>
      <dl className="facts">
        {Object.entries(facts).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <p className="card message">{ticket.message}</p>
      {ticket.replies.map((text, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: replies are only ever added at the end
        <p key={index} className="card message reply">
          {text}
        </p>
      ))}
      <ReplyEditor ticketId={ticket.id} />
      <Asks phrases={phrases.ticket} />
    </>
  );
}

/** The person and the model both write here, even at the same time. */
function ReplyEditor({ ticketId }: { ticketId: number }) {
  const [all, setAll, { isPreview, error }] = useSharedState(drafts);
  const text = all[ticketId] ?? "";
  const sent = useActionData<typeof sendReply>();
  const isBusy = useNavigation().state !== "idle";
  useEffect(() => {
    if (sent && !sent.error) setAll((all) => ({ ...all, [ticketId]: "" }));
  }, [sent, setAll, ticketId]);
  return (
    <Form method="post" className="card editor" data-writing={isPreview}>
      <label htmlFor="reply">Your reply</label>
      <textarea
        id="reply"
        name="text"
        rows={7}
        readOnly={isBusy}
        value={text}
        onChange={(event) => setAll({ ...all, [ticketId]: event.target.value })}
      />
      <footer>
        <output className="muted">
          {sent?.error ?? error ?? (isPreview && "The assistant is writing. You can type too.")}
        </output>
        <button type="submit" className="primary" disabled={!text.trim() || isPreview || isBusy}>
          Send reply
        </button>
      </footer>
    </Form>
  );
}
