import { dump } from "js-yaml";
import type { Manifest } from "../../kube/objects.ts";
import { readConfig, type RunFlags } from "../config.ts";
import { parseAccount, type Account } from "./account.ts";
import { grantsOf, type Grant } from "./rights.ts";
import { workflowsOf } from "./setup.ts";

const RBAC = "rbac.authorization.k8s.io";

export async function printRbac(flags: RunFlags & { serviceAccount: string }): Promise<void> {
  const [config, account] = [readConfig(flags), parseAccount(flags.serviceAccount)];
  const manifests = (await workflowsOf(config, account.namespace)).flatMap((workflow) => {
    if (!workflow.rights)
      console.error(
        `${workflow.name} declares no rights, so only those for its Lease and Events are printed.`,
      );
    return grantsOf(workflow, config.namespaces).flatMap((grant) => bound(grant, workflow.name, account));
  });
  process.stdout.write(manifests.map((one) => `---\n${dump(one, { noRefs: true, flowLevel: 3 })}`).join(""));
}

/** Named for the account and the machine, so that applying one machine's roles never replaces another's. */
function bound({ namespace, rules }: Grant, machine: string, account: Account): Manifest[] {
  const [apiVersion, kind] = [`${RBAC}/v1`, namespace ? "Role" : "ClusterRole"];
  const metadata = { name: `watchkeeper:${account.namespace}:${account.name}:${machine}`, namespace };
  const roleRef = { apiGroup: RBAC, kind, name: metadata.name };
  return [
    { apiVersion, kind, metadata, rules },
    {
      apiVersion,
      kind: `${kind}Binding`,
      metadata,
      roleRef,
      subjects: [{ kind: "ServiceAccount", ...account }],
    },
  ];
}
