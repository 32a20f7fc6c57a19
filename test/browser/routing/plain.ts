// The script of the same site in plain HTML, with the embed.
import { fullLoads, spec } from "./tools.js";

const ways = { ...fullLoads, "Turbo.visit()": (to) => window.Turbo.visit(to) };
let removals = [];

function register() {
  const name = document.querySelector("h1").textContent;
  for (const remove of removals) remove();
  removals = [Sidecall.registerTool(`${name}.use`, () => name, spec(`${name}.use`)), Sidecall.setContext("page", name)];
}

Sidecall.registerTool("go", ({ how, to }) => ways[how](to) ?? "moved", spec("go"));
addEventListener(window.Turbo ? "turbo:load" : "DOMContentLoaded", register);
