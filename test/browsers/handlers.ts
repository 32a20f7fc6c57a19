// What both pages do for their tools. Each call is counted in storage, so that no reload or other tab hides one.
const counted = (name) => () => (localStorage[name] = Number(localStorage[name] ?? 0) + 1);

export const handlers = {
  count: counted("count"),
  pay: counted("pay"),
  leave() {
    if (location.pathname === "/next") history.back();
    else location.href = "/next";
    return "left";
  },
  "dialog.open"() {
    document.querySelector("#address").showModal();
    return "open";
  },
};

// A driver cannot be relied on to report these.
window.problems = [];
addEventListener("error", ({ message }) => window.problems.push(message));
addEventListener("unhandledrejection", ({ reason }) => window.problems.push(String(reason)));
addEventListener("securitypolicyviolation", ({ violatedDirective }) => window.problems.push(violatedDirective));
