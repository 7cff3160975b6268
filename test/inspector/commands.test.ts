import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import {
  causePhrase,
  duration,
  otherCausesPhrase,
  resumeCommand,
  retryPhrase,
  triggerPhrase,
} from "../../src/inspector/wording.ts";
import { findActors } from "../../src/cli/inspect/target.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { inspectJobs, scratchFile, TOKEN, watchkeeper } from "./fixtures.ts";
import { job } from "./jobs.ts";

const pipeline = [job("deploy", "web", { after: "image" }), job("build", "image", { after: "source" })];

test.for(["url", "state"])("status, why and history answer with --%s", async (flag) => {
  const from = [`--${flag}`, (await inspectJobs(pipeline))[flag]];
  const [status, why, history, json] = await Promise.all([
    watchkeeper(["status", ...from]),
    watchkeeper(["why", "deploy/web", ...from]),
    watchkeeper(["history", "ConfigMaps/web", "-n", "default", ...from]),
    watchkeeper(["why", "configmap/web", "-o", "json", ...from]),
  ]);
  expect(status.stdout).toMatch(
    /deploy +0 +1 +0 +0[^]*1 waits on ConfigMap default\/image\n +ConfigMap default\/web \(deploy\), for/,
  );
  expect(why.stdout).toMatch(/is pending.waiting since[^]*Waits on .*image[^]*which waits on .*source/);
  expect(history.stdout).toMatch(/pending.syncing → pending.waiting\n +ConfigMap default\/image is not done/);
  expect(JSON.parse(json.stdout).actors).toMatchObject([{ name: "web", state: "pending.waiting" }]);
});

test("text from the cluster cannot drive the terminal, and JSON still holds it", async () => {
  const say = "\u001b[2Jgone\u009b\u202e\nfake line";
  const { url } = await inspectJobs([job("build", "a", { say })]);
  const runs = [["why"], ["history"], ["why", "-o", "json"]].map((args) =>
    watchkeeper([...args, "build/a", "--url", url]),
  );
  const outputs = (await Promise.all(runs)).map(({ stdout }) => stdout);
  for (const output of outputs) {
    expect(output).toContain("\\u001b[2Jgone");
    expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect(JSON.parse(outputs[2]).actors[0].reason).toBe(say);
});

test("each mistake gets one line that names the cause", async () => {
  const prepare = ({ api }) => api.createNamespace("other");
  const env = { WATCHKEEPER_TOKEN: TOKEN };
  const { url, state } = await inspectJobs([...pipeline, job("deploy", "web", {}, "other")], {
    prepare,
    env,
  });
  const [text, empty, foreign] = [scratchFile(), scratchFile(), scratchFile()];
  writeFileSync(text, "This is not a database, however long it goes on.\n".repeat(9));
  writeFileSync(empty, "");
  openSqlite(foreign).exec("CREATE TABLE t (x)").close();
  const mistakes: [string[], RegExp][] = [
    [["why", "web", "--state", state], /not KIND\/NAME/],
    [["why", "deploy/web", "--state", state], /several namespaces: default, other/],
    [["why", "service/image", "--state", state], /have that name: ConfigMap default\/image/],
    [["status", "--url", url], /WATCHKEEPER_TOKEN/],
    [["status", "--url", `${url}/elsewhere`], /not a Watchkeeper inspector/],
    [["status", "--url", url, "--state", state], /cannot be used with/],
    [["status", "--state", scratchFile()], /no state file at/],
    [["status", "--state", text], /not a database/],
    [["status", "--state", empty], /is empty/],
    [["inspect", "--state", foreign], /another program's database/],
  ];
  for (const [args, message] of mistakes) {
    const { code, stderr } = await watchkeeper(args);
    expect([code, stderr.trim().split("\n")]).toEqual([2, [expect.stringMatching(message)]]);
  }
  expect((await watchkeeper(["status", "--url", url.replace("http://", "")], env)).code).toBe(0);
});

test("a name stays one word in the command that lifts a pause", () => {
  const name = "a b'$(echo c)";
  const command = resumeCommand({ group: "example.com", kind: "Thing", namespace: "shop", name });
  const words = execFileSync("sh", ["-c", `printf '%s\\n' ${command}`], { encoding: "utf8" });
  expect(words.trim().split("\n")).toEqual([
    "watchkeeper",
    "resume",
    `thing.example.com/${name}`,
    "-n",
    "shop",
  ]);
});

test("a namespace does not hide a cluster-scoped object", async () => {
  const group = { kind: "NodeGroup", machine: "nodegroup", namespace: "", name: "workers" };
  const ask = async (_name, { namespace }) => ({ actors: namespace === "" ? [group] : [] });
  expect(await findActors(ask, "nodegroup/workers", "shop")).toEqual([group]);
});

test("a failing write is named as a cause, and its retry only if one will be sent", () => {
  const failures = [{ effect: "status", message: "forbidden", retryAt: new Date(5000).toISOString() }];
  expect(causePhrase({ count: 2, oldest: { state: "ready" } })).toBe("are in ready, with a write that fails");
  expect(retryPhrase({ failures }, 0)).toBe("Next retry in 5s.");
  for (const stop of [{ paused: true }, { retired: true }, { held: "This is a dry run." }])
    expect(retryPhrase({ failures, ...stop }, 0)).toBe("");
});

test("actors beyond the listed causes are counted", () => {
  const phrases = [3, 4, 5].map((stuck) => otherCausesPhrase({ causes: [{ count: 3 }], stuck }));
  expect(phrases).toEqual([undefined, "and 1 with another cause", "and 2 with other causes"]);
});

test("a trigger names the parent of sibling fields once", () => {
  const fields = ["spec.channel", "spec.reply", "self.deleting", "weight", "labels"];
  expect(triggerPhrase({ cause: "changed", object: { kind: "Thing", name: "a" }, fields })).toBe(
    "Thing a changed: spec.{channel, reply}, self.deleting, weight, labels",
  );
});

test("a duration has its two largest units", () => {
  const seconds = [-5, 0.9, 59, 200, 3601, 90_061];
  expect(seconds.map((s) => duration(s * 1000))).toEqual(["0s", "0s", "59s", "3m 20s", "1h", "1d 1h"]);
});
