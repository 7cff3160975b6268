import { useState, type ReactNode } from "react";
import { call, keepToken } from "../api.ts";
import { Panel } from "./panel.tsx";

export function SignIn(): ReactNode {
  const [refused, setRefused] = useState(false);
  async function submit(form: FormData): Promise<void> {
    const token = form.get("token");
    if (typeof token === "string") keepToken(token.trim());
    setRefused((await call("GET", "charts")).problem?.status === 401);
  }
  return (
    <form className="sign-in" action={submit}>
      <Panel title="This inspector needs a token">
        <div className="body stack">
          <p className="muted">
            Paste the value of <code>WATCHKEEPER_TOKEN</code>. It is kept until you close this tab.
          </p>
          <input name="token" type="password" aria-label="Token" pattern="\s*[!-~]+\s*" required autoFocus />
          <button className="primary">Open the inspector</button>
          {refused && <p className="muted">That token has not been accepted.</p>}
        </div>
      </Panel>
    </form>
  );
}
