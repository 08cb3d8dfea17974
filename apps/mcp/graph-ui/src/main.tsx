import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app/app";
import { CrashGuard } from "./app/crash-guard";
import { listenForShortcuts } from "./app/shortcuts";
import { takeTokenFromLink } from "./data/http";
import { client } from "./data/queries";
import { guardComposition } from "./lib/composition";
import { guardDoubleClicks } from "./lib/double-clicks";
import "./styles/index.css";
import { registerTools } from "./webmcp/register";

takeTokenFromLink();
addEventListener("hashchange", () => takeTokenFromLink() && client.resetQueries());
guardComposition();
guardDoubleClicks();
listenForShortcuts();
void registerTools();

createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <QueryClientProvider client={client}>
      <CrashGuard>
        <App />
      </CrashGuard>
    </QueryClientProvider>
  </StrictMode>,
);
