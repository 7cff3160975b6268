import { source } from "../../engine/define/source.ts";
import type { Finding } from "../../engine/define/upkeep.ts";
import type { Workflow } from "../../engine/define/workflow.ts";
import { dig } from "../../json/narrow.ts";
import type { Client } from "../../kube/client.ts";
import type { Account } from "./account.ts";
import { rightsOf, type Placed } from "./rights.ts";
import type { Survey } from "./survey.ts";

const namespaces = source({
  kind: { apiVersion: "v1", kind: "Namespace" },
  metadataOnly: true,
  select: () => true,
});

/** Asks the server about each right that the daemon needs: for an account, or else for our own credentials. */
export async function missingRights(
  survey: Survey,
  workflow: Workflow,
  account?: Account,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const right of rightsOf(workflow, survey.namespaces)) {
    const lacking = await denied(survey.client, right, account);
    if (lacking.length === 0 || (await isMissing(survey, right.namespace))) continue;
    const where = right.namespace ? `in ${right.namespace}` : "cluster-wide";
    const named = right.names ? ` named ${right.names.join(", ")}` : "";
    findings.push({
      level: right.optional ? "note" : "problem",
      what: `May not ${lacking.join("; ")}${named} ${where}${right.optional ? `, so ${right.optional}` : ""}.`,
      fix: "Pipe `watchkeeper rbac`, with the same options, to `kubectl apply -f -`.",
    });
  }
  return findings;
}

/** As in `list, watch deployments.apps`, for each resource. */
async function denied(client: Client, right: Placed, account: Account | undefined): Promise<string[]> {
  const { group, namespace, names = [undefined] } = right;
  const lacking: string[] = [];
  for (const path of right.resources) {
    const [resource, subresource] = path.split("/");
    const refused = right.verbs.map(async (verb) => {
      const asked = names.map((name) =>
        allows(client, { group, resource, subresource, namespace, name, verb }, account),
      );
      return (await Promise.all(asked)).every(Boolean) ? [] : [verb];
    });
    const verbs = (await Promise.all(refused)).flat();
    if (verbs.length > 0) lacking.push(`${verbs.join(", ")} ${path}${group && ` (${group})`}`);
  }
  return lacking;
}

async function allows(client: Client, resourceAttributes: object, account?: Account): Promise<boolean> {
  const subject = account && {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    groups: ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${account.namespace}`],
  };
  const path = `/apis/authorization.k8s.io/v1/${account ? "" : "self"}subjectaccessreviews`;
  const { body } = await client.request("POST", path, { body: { spec: { resourceAttributes, ...subject } } });
  return dig(body, "status", "allowed") === true;
}

/** A namespace that does not exist can hold no Role, and nothing that needs one. */
async function isMissing(survey: Survey, name: string | undefined): Promise<boolean> {
  if (name === undefined) return false;
  const found = await survey.read((cluster) =>
    cluster.attempt(() => cluster.get({ ...namespaces, name }, { name })),
  );
  return found === undefined;
}
