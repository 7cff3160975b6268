import { createContext, use, type ReactNode } from "react";
import type { Item, Picture, TreeItem } from "../../../engine/define/picture.ts";
import type { ActorDetail } from "../../answers.ts";
import { picturedName } from "../../wording.ts";
import { Empty, Panel } from "../parts/panel.tsx";
import { actorHref } from "../route.ts";

const SERIES_COLOURS = 5;

const Actors = createContext<ActorDetail["pictured"]>({});

export function PicturePanel({
  picture,
  actors,
}: {
  picture: Picture;
  actors: ActorDetail["pictured"];
}): ReactNode {
  return (
    <Panel title={picture.title}>
      <Actors value={actors}>
        <div className="picture">
          {picture.type === "split" && <Split {...picture} />}
          {picture.type === "tree" &&
            (picture.roots.length > 0 ? <Tree items={picture.roots} /> : <Empty>None.</Empty>)}
          {picture.type === "table" && <Table {...picture} />}
        </div>
      </Actors>
    </Panel>
  );
}

function Split({ parts }: Extract<Picture, { type: "split" }>): ReactNode {
  const total = parts.reduce((sum, { value }) => sum + value, 0);
  const shares = parts.map((part, i) => ({
    part,
    colour: `series-${i % SERIES_COLOURS}`,
    percent: `${total > 0 ? Number(((100 * part.value) / total).toFixed(1)) : 0}%`,
  }));
  return (
    <div className="body">
      <div className="bar split">
        {shares.map(({ part, colour, percent }, i) => (
          <i
            key={i}
            className={colour}
            style={{ flexGrow: part.value / total || 0 }}
            hidden={part.value === 0}
          >
            {part.value / total >= 0.05 && percent}
          </i>
        ))}
      </div>
      {shares.map(({ part, colour, percent }, i) => (
        <div key={i} className="row share">
          <i className={`swatch ${colour}`} />
          <strong>{percent}</strong>
          <Entry {...part} />
        </div>
      ))}
    </div>
  );
}

function Tree({ items }: { items: TreeItem[] }): ReactNode {
  return (
    <ul className="tree">
      {items.map(({ children, ...item }, i) => (
        <li key={i}>
          <Entry {...item} />
          {children && children.length > 0 && <Tree items={children} />}
        </li>
      ))}
    </ul>
  );
}

function Table({ columns, rows }: Extract<Picture, { type: "table" }>): ReactNode {
  if (rows.length === 0) return <Empty>None.</Empty>;
  return (
    <table>
      <thead>
        <tr>
          {columns.map((column, i) => (
            <th key={i}>{column}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, i) => (
          <tr key={i}>
            {row.map((item, j) => (
              <td key={j}>
                <Entry {...item} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Entry({ label, note, tone, object }: Item): ReactNode {
  const actor = use(Actors)[object ? picturedName(object) : ""];
  return (
    <span className="entry">
      {tone && <i className={`dot ${tone}`} role="img" aria-label={tone} />}
      {actor ? <a href={actorHref(actor)}>{label}</a> : <span>{label}</span>}
      {note && <span className="muted">{note}</span>}
    </span>
  );
}
