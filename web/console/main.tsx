import { createRoot } from "react-dom/client";
import { App } from "./app.js";
import { takeTokenFromLink } from "./sign-in.js";

takeTokenFromLink();
window.addEventListener("hashchange", takeTokenFromLink);
createRoot(document.getElementById("app") as HTMLElement).render(<App />);
