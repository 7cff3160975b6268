import { useRef, type ReactNode } from "react";
import type { Fleet } from "../../answers.ts";
import { useKeys } from "../keys.ts";
import { fleetHref, refine, type Params } from "../route.ts";

export function Filters({ fleet, filters }: { fleet: Fleet; filters: Params }): ReactNode {
  const { search = "", show, ...narrowed } = filters;
  const box = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => box.current?.focus() });
  const tabs = [
    ["All", undefined],
    ["Waiting", "stuck"],
    ["Paused", "paused"],
    [`Deleted (${fleet.retired.toLocaleString()})`, "retired"],
  ];
  return (
    <div className="filters">
      <input
        ref={box}
        type="search"
        aria-label="Search"
        placeholder="Search names, states and reasons   ( / )"
        value={search}
        onChange={({ target }) => refine(fleetHref({ ...filters, search: target.value || undefined }))}
        onKeyDown={({ key }) => key === "Enter" && box.current?.blur()}
      />
      <nav className="tabs">
        {tabs.map(([label, value]) => (
          <a key={label} href={fleetHref({ ...filters, show: value })} aria-current={value === show}>
            {label}
          </a>
        ))}
      </nav>
      {Object.entries(narrowed).map(([name, value]) => (
        <a
          key={name}
          className="chip"
          href={fleetHref({ ...filters, [name]: undefined })}
          title="Remove this filter"
        >
          <span className="muted">{name}</span> {value || "none"} ×
        </a>
      ))}
    </div>
  );
}
