// Prints the chart's rules, from what the built-in machines declare. After a build:
//   node deploy/chart-rights.js > deploy/chart/templates/_rights.tpl
import { dump } from "js-yaml";
import { grantsOf } from "../dist/src/cli/operate/rights.js";
import { workflowsOf } from "../dist/src/cli/operate/setup.js";
import { builtInNames } from "../dist/src/cli/workflows.js";

/** Each machine's rules by place, with its default settings. */
async function placesFor(namespaces) {
  const workflows = await workflowsOf({ machines: builtInNames(), sections: {}, namespaces }, "OWN", {});
  const places = (workflow) =>
    grantsOf(workflow, namespaces).map(({ namespace = "CLUSTER", rules }) => [namespace, rules]);
  return Object.fromEntries(
    workflows.map((workflow) => [workflow.name, Object.fromEntries(places(workflow))]),
  );
}

const rights = { allNamespaces: await placesFor(undefined), someNamespaces: await placesFor(["MANAGED"]) };
console.log(`{{/* Printed by deploy/chart-rights.js. Do not edit. A place is a namespace, or CLUSTER, OWN or MANAGED. */}}
{{- define "watchkeeper.rights" -}}
${dump(rights, { noRefs: true, flowLevel: 4 })}{{- end }}`);
