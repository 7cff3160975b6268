import { Unknown, type Reads } from "../../engine/define/cluster.ts";
import type { Finding } from "../../engine/define/upkeep.ts";
import type { Workflow } from "../../engine/define/workflow.ts";
import { ApiError } from "../../kube/api-error.ts";
import { describeKind } from "../../kube/discovery.ts";
import { UserError } from "../../log/user-error.ts";
import { readConfig } from "../config.ts";
import { checkConnection, connect } from "../connect.ts";
import { parseAccount, type Account } from "./account.ts";
import { missingRights } from "./missing-rights.ts";
import type { AccountFlags } from "./options.ts";
import { describeClaim, leadingRivals, runningRivals } from "./rivals.ts";
import { say } from "./say.ts";
import { workflowsOf } from "./setup.ts";
import { Survey } from "./survey.ts";

type Check = () => Promise<Finding[]>;

/** Prints what stands in the way of the chosen machines, and says whether nothing does. It changes nothing. */
export async function runDoctor(flags: AccountFlags): Promise<boolean> {
  const config = readConfig(flags);
  const account = flags.serviceAccount === undefined ? undefined : parseAccount(flags.serviceAccount);
  const { client, namespace } = connect(config);
  const survey = new Survey(client, config.namespaces);
  const all: Finding[] = [];
  try {
    const workflows = await workflowsOf(
      config,
      account?.namespace ?? (process.env.POD_NAMESPACE || namespace),
    );
    await checkConnection(client);
    const whose = account ? `${account.namespace}/${account.name}'s` : "your own";
    say([`Connected to ${client.transport.server}. Checking ${whose} rights.`]);
    for (const workflow of workflows) {
      say(["", workflow.name]);
      for (const [subject, check] of Object.entries(checksOf(survey, workflow, account))) {
        const findings = distinct(await check().catch(unchecked));
        say(linesOf(subject, findings));
        all.push(...findings);
      }
    }
  } finally {
    survey.close();
  }
  const problems = all.filter(({ level }) => level === "problem").length;
  say([
    "",
    problems === 0 ? "No problem found." : `${problems} ${problems === 1 ? "problem" : "problems"} found.`,
  ]);
  return problems === 0;
}

function checksOf(survey: Survey, workflow: Workflow, account: Account | undefined): Record<string, Check> {
  const examine = workflow.upkeep?.examine;
  const taken = async (): Promise<Finding[]> =>
    (await leadingRivals(survey, workflow)).map((claim) => ({
      level: "problem",
      what: describeClaim(claim),
      fix: "Start Watchkeeper, then restart that holder: it gives up the Lease as it stops.",
    }));
  return {
    kinds: () => survey.read((cluster) => unusableKinds(cluster, workflow, survey.namespaces !== undefined)),
    rights: () => missingRights(survey, workflow, account),
    ...(workflow.upkeep?.rivals && { rivals: () => runningRivals(survey, workflow) }),
    ...(workflow.sharedLeases && { leases: taken }),
    ...(examine && { objects: () => survey.read(examine) }),
  };
}

/** A managed kind must be served, and so must the workflow's first. Others that call for keyed actors may come later. */
function unusableKinds(cluster: Reads, { controllers }: Workflow, limited: boolean): Finding[] {
  const kinds = controllers.flatMap((controller) =>
    "manages" in controller
      ? [{ kind: controller.manages.kind, managed: true }]
      : (controller.keyed.from ?? []).map(({ source: { kind } }) => ({ kind, managed: false })),
  );
  return kinds.flatMap(({ kind, managed }, i): Finding[] => {
    const needed = managed || i === 0;
    const [resource, name] = [cluster.served(kind), describeKind(kind)];
    if (resource?.namespaced === false && limited)
      return [{ level: "problem", what: `${name} has no namespace.`, fix: "Drop --namespace." }];
    if (resource) return [];
    const fix = needed ? "Install its CRD." : "To use that kind, install its CRD. No restart is needed.";
    return [{ level: needed ? "problem" : "note", what: `${name} is not served.`, fix }];
  });
}

/** A `UserError` would stop the daemon too. A read that is refused is no fault, for the daemon may not need it. */
function unchecked(error: unknown): Finding[] {
  if (error instanceof UserError) return [{ level: "problem", what: error.message }];
  if (!(error instanceof Unknown || error instanceof ApiError)) throw error;
  const fix = "Run doctor as an administrator, and name the daemon's account with --service-account.";
  const level = error instanceof Unknown ? "note" : "problem";
  return [{ level, what: `Not checked. ${error.message}`, fix }];
}

/** A fix that serves several findings in a row is given once, after the last. */
function linesOf(subject: string, findings: Finding[]): string[] {
  const line = (level: string, text: string): string => `  ${level.padEnd(8)} ${text}`;
  if (findings.length === 0) return [line("ok", subject)];
  return findings.flatMap(({ level, what, fix }, i) => [
    line(level, `${subject}: ${what}`),
    ...(fix && fix !== findings[i + 1]?.fix ? [line("", `Fix: ${fix}`)] : []),
  ]);
}

/** Each thing is said once, and as a problem if it is one. */
function distinct(findings: Finding[]): Finding[] {
  const problems = new Set(findings.filter(({ level }) => level === "problem").map(({ what }) => what));
  const kept = findings.filter(({ level, what }) => level === "problem" || !problems.has(what));
  return [...new Map(kept.map((finding) => [finding.what, finding])).values()];
}
