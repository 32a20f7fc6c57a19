import type { ReactNode } from "react";
import { type AgentInfo, ApprovalPolicy, ToolEffect, type ToolInfo, ToolMode } from "sidecall/protocol";
import { inspect } from "./api.js";
import { duration, wordsOf } from "./format.js";
import { Badge, Fold, Json, Table, When } from "./parts.js";
import { hrefOf, type Route } from "./route.js";
import { useLoaded } from "./use-loaded.js";

/** Only a deploy changes them. */
const refreshMs = 15_000;

export function AgentsPage({ query: { id } }: Route): ReactNode {
  return (
    <>
      <h1>Agents</h1>
      <p className="muted">
        As the server's code defines them now
        {id && (
          <>
            , for the user of <a href={hrefOf("session", { id })}>this session</a>
          </>
        )}
        . Only code can change them.
      </p>
      <When loaded={useLoaded(inspect.listAgents, { sessionId: id }, refreshMs)}>
        {({ agents }) =>
          agents.length === 0 ? (
            <p>That session's agent no longer exists.</p>
          ) : (
            agents.map((agent) => <Agent key={agent.name} {...agent} />)
          )
        }
      </When>
    </>
  );
}

function Agent({ name, provider, modelId, instructions, tools, widgets, perUser, pageTools }: AgentInfo): ReactNode {
  return (
    <section className="card padded" aria-label={name}>
      <h2>
        {name} <span className="muted">{modelId && `${provider} · ${modelId}`}</span>
      </h2>
      {perUser.length > 0 && (
        <p className="muted">
          Depends on the user: {perUser.join(", ")}. Open this agent from a session to see theirs.
        </p>
      )}
      {instructions && <pre dir="auto">{instructions}</pre>}
      {pageTools && <p>Pages may declare tools of their own.</p>}
      <Table
        heads={["Tool", "Mode", "Effect", "Approval", "Also"]}
        empty={perUser.includes("tools") ? "" : "No tools."}
      >
        {tools.map((tool) => (
          <tr key={tool.name}>
            <Contract {...tool} schemas={{ Input: tool.inputSchemaJson, Result: tool.outputSchemaJson }} />
            <td>{wordsOf(ToolMode, tool.mode)}</td>
            <td>
              <Badge>{wordsOf(ToolEffect, tool.effect)}</Badge>
            </td>
            <td>{wordsOf(ApprovalPolicy, tool.approval)}</td>
            <td className="muted">{policiesOf(tool).join(", ")}</td>
          </tr>
        ))}
      </Table>
      <Table heads={["Widget", "Shown by", "Actions"]} empty="No widgets.">
        {widgets.map((widget) => (
          <tr key={widget.name}>
            <Contract {...widget} schemas={{ Props: widget.propsSchemaJson }} />
            <td>{widget.backendOnly ? "backend only" : "model or backend"}</td>
            <td>{widget.actions.join(", ")}</td>
          </tr>
        ))}
      </Table>
    </section>
  );
}

function Contract({
  name,
  description,
  schemas,
}: {
  name: string;
  description: string;
  schemas: Record<string, string>;
}) {
  return (
    <td className="wide">
      <Fold
        summary={
          <>
            <b>{name}</b> <span className="muted">{description}</span>
          </>
        }
      >
        {() =>
          Object.entries(schemas).map(
            ([label, json]) =>
              json && (
                <div key={label}>
                  {label}
                  <Json value={JSON.parse(json)} />
                </div>
              ),
          )
        }
      </Fold>
    </td>
  );
}

function policiesOf(tool: ToolInfo): string[] {
  const { timeoutMs, expireAfterMs, idempotent, requiredOnPage, showResult } = tool;
  return [
    timeoutMs ? `times out after ${duration(timeoutMs)}` : "",
    expireAfterMs ? `waits ${duration(expireAfterMs)}` : "",
    idempotent ? "idempotent" : "",
    requiredOnPage ? "required on the page" : "",
    showResult ? "result shown" : "",
    tool.background ? "in the background" : "",
    tool.deferred ? "deferred" : "",
  ].filter(Boolean);
}
