import type { ReactNode } from "react";

export function Panel(props: { title: string; aside?: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="panel" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        <div className="aside">{props.aside}</div>
      </header>
      {props.children}
    </section>
  );
}

export function Banner({ tone, children }: { tone: "waiting" | "bad"; children: ReactNode }): ReactNode {
  return (
    <p className={`banner ${tone}`} role="alert">
      {children}
    </p>
  );
}

export function Empty({ children }: { children: ReactNode }): ReactNode {
  return <p className="empty">{children}</p>;
}
