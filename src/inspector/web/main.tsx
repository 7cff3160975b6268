import { createRoot } from "react-dom/client";
import "./theme.css";
import "./parts/parts.css";
// After the shared styles, so that those of the pages override them.
import { App } from "./app.tsx";

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
