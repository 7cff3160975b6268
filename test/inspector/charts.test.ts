import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { chartsOf } from "../../dist/src/cli/inspect/charts.js";
import { toMermaid } from "../../src/inspector/charts/mermaid.ts";
import { layOut } from "../../src/inspector/web/chart/layout.ts";
import { trailTo } from "../../src/inspector/web/chart/trail.ts";
import { packageFile } from "../../src/package.ts";
import { watchkeeper } from "./fixtures.ts";

const charts = await chartsOf([]);

test("docs/charts.md is current; `npm run docs:charts` rewrites it", async () => {
  const { stdout } = await watchkeeper(["chart", "--markdown"]);
  expect(readFileSync(packageFile("docs/charts.md"), "utf8")).toBe(stdout);
});

test("a state's name stays text in Mermaid", () => {
  const outline = {
    states: [{ name: 'a "b" <c>', invokes: [] }],
    transitions: [{ to: 'a "b" <c>', label: "x;y" }],
  };
  expect(toMermaid(outline)).toContain('state "a #34;b#34; #60;c#62;" as s0\n  any_state --> s0: x#59;y');
});

test("the trail to a nested state runs through each deciding state on the way", () => {
  const labels = [...trailTo("finalizing.leavingChannel", charts.subscription)].map(({ label }) => label);
  expect(labels).toEqual(["if entryLeftBehind", "if deleting"]);
});

test.for(Object.keys(charts))(
  "%s is drawn whole: no boxes overlap, and each arrow ends on its target",
  (name) => {
    const { states, transitions } = charts[name];
    const { phases, arrows } = layOut(charts[name]);
    const inner = phases.flatMap((phase) =>
      phase.states.map((box) => ({ ...box, x: box.x + phase.x, y: box.y + phase.y })),
    );
    const boxes = new Map([...phases, ...inner].map((box) => [box.name, box]));
    expect([...boxes.keys()].sort()).toEqual(states.map((state) => state.name).sort());
    expect(arrows).toHaveLength(transitions.filter(({ from }) => from).length);

    const onRungs = phases.flatMap(({ rungs }) => rungs.filter(({ direct }) => direct));
    expect(onRungs.filter(({ transition }) => boxes.get(transition.to).entered)).toEqual([]);

    const overlap = (a, b) =>
      a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    for (const level of [phases, inner]) {
      const pairs = level.flatMap((a) =>
        level.filter((b) => a !== b && overlap(a, b)).map((b) => [a.name, b.name]),
      );
      expect(pairs).toEqual([]);
    }
    for (const { transition, points } of arrows) {
      const [[x, y], box] = [points.at(-1), boxes.get(transition.to)];
      const onSide = Math.min(Math.abs(x - box.x), Math.abs(x - box.x - box.width)) < 0.01;
      expect(onSide && y > box.y && y < box.y + box.height, transition.label).toBe(true);
    }
  },
);

test.for(Object.keys(charts))("in %s, arrows to different states never run along one line", (name) => {
  const lines = layOut(charts[name]).arrows.flatMap(({ transition: { to }, points }) =>
    points.slice(1).flatMap(([x, y], i) => {
      const [fromX, fromY] = points[i];
      return y === fromY ? [{ to, y, left: Math.min(x, fromX), right: Math.max(x, fromX) }] : [];
    }),
  );
  const merged = (a, b) => a.to !== b.to && Math.abs(a.y - b.y) < 4 && a.left < b.right && b.left < a.right;
  expect(lines.filter((a) => lines.some((b) => merged(a, b)))).toEqual([]);
});
