import { useLayoutEffect, useState, useSyncExternalStore, type ReactNode } from "react";
import type { Fleet } from "../../answers.ts";
import logo from "../logo.svg";
import { fleetHref } from "../route.ts";

const THEME = "watchkeeper.theme";
const SYSTEM_DARK = matchMedia("(prefers-color-scheme: dark)");

/** `problem` is the HTTP status of the last call, if it failed. */
export function Header({ fleet, problem }: { fleet?: Fleet; problem?: number }): ReactNode {
  const [tone, status] = connection(fleet, problem);
  return (
    <header className="top">
      <a className="brand" href={fleetHref()}>
        <img src={logo} alt="" width={24} height={24} /> Watchkeeper
      </a>
      <code className="muted clip">{fleet?.source}</code>
      <span className={`badge push ${tone}`} role="status">
        {status}
      </span>
      <ThemeSwitch />
    </header>
  );
}

function connection(fleet: Fleet | undefined, problem: number | undefined): [tone: string, status: string] {
  if (problem === 401) return ["waiting", "Locked"];
  if (problem !== undefined) return ["bad", "Disconnected"];
  if (!fleet) return ["deleted", "Connecting"];
  return fleet.health ? ["good", "Live"] : ["deleted", "State file"];
}

/** The system's theme applies until the user picks one. */
function ThemeSwitch(): ReactNode {
  const [chosen, setChosen] = useState(localStorage.getItem(THEME));
  const systemDark = useSyncExternalStore(onSystemTheme, () => SYSTEM_DARK.matches);
  const dark = chosen ? chosen === "dark" : systemDark;
  const other = dark ? "light" : "dark";
  useLayoutEffect(() => {
    if (!chosen) return;
    document.documentElement.dataset.theme = chosen;
    localStorage.setItem(THEME, chosen);
  }, [chosen]);
  return (
    <button onClick={() => setChosen(other)} aria-label={`Use the ${other} theme`}>
      {dark ? "Light" : "Dark"}
    </button>
  );
}

function onSystemTheme(listener: () => void): () => void {
  SYSTEM_DARK.addEventListener("change", listener);
  return () => SYSTEM_DARK.removeEventListener("change", listener);
}
