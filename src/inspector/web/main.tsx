import { createRoot } from "react-dom/client";
import { App } from "./app.tsx";
import "./theme.css";
import "./parts/parts.css";

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
