import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { eventually } from "../../src/testing/index.ts";
import {
  acknowledge,
  channelIn,
  entriesOf,
  OWN_CRDS,
  subscriptionIn,
} from "../machines/subscription/fixtures.ts";
import { useCluster } from "../support/cluster.ts";
import { CHROMIUM, launchBrowser } from "./browser.ts";
import { inspectJobs, TOKEN, watchkeeper } from "./fixtures.ts";
import { job } from "./jobs.ts";

const cluster = useCluster({ install: [OWN_CRDS] });
const skipped = !CHROMIUM && !process.env.CI;
if (skipped)
  process.stderr.write("\nSKIPPED: the inspector's browser tests, because no chromium is on PATH.\n\n");

const stateOf = (namespace: string) => join(cluster.plane.folder, `${namespace}.db`);
const runDaemon = (namespace: string, listen = "127.0.0.1:0", ...more: string[]) =>
  cluster.spawn([
    "run",
    "--machines",
    "subscription",
    "-n",
    namespace,
    "--state",
    stateOf(namespace),
    "--listen",
    listen,
    ...more,
  ]);

describe.skipIf(skipped)("in a browser", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  /** The test fails if the page throws, breaks its content policy or asks any other origin. */
  async function open(url: string) {
    const page = await browser.newPage();
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content Security/i.test(line.text()) && faults.push(line.text()));
    page.on(
      "request",
      (request) => request.url().startsWith(new URL(url).origin) || faults.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  }
  const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
  const shows = (page: Page, name: string, text: string | RegExp) =>
    expect.poll(() => region(page, name).textContent()).toMatch(text);
  const lit = (page: Page, state: string) => page.locator(`.current[data-state="${state}"]`).waitFor();

  test("a broken dependency is seen, followed, fixed and still on record after a restart, with no reload", async () => {
    const { api } = cluster;
    const namespace = await cluster.namespace();
    const channel = await api.create(channelIn(namespace, "ch"));
    await api.create(subscriptionIn(namespace, "billing"));
    const daemon = runDaemon(namespace);
    const url = await daemon.url();
    const page = await open(url);
    let loads = 0;
    page.on("load", () => loads++);
    await eventually(async () => (await entriesOf(api, channel)).length === 1);
    await acknowledge(api, channel);
    await page.getByRole("heading", { name: "2 actors, and none is waiting" }).waitFor();

    await acknowledge(api, channel, "False", "the disk is full");
    await page.getByRole("link", { name: `1 waits on InMemoryChannel ${namespace}/ch` }).click();
    await shows(page, "Verdict", /pending.rejectedByChannel.*the disk is full/);
    await lit(page, "pending.rejectedByChannel");
    expect(await page.locator(".arrow.lit").allTextContents()).toEqual(["if rejected"]);
    await page.getByRole("list", { name: "Blockers" }).getByRole("link").click();
    await shows(page, "Subscribers", /billing.*rejected/);
    await region(page, "Read by")
      .getByRole("link", { name: `${namespace}/billing` })
      .click();

    await acknowledge(api, channel);
    await lit(page, "ready");
    await daemon.kill();
    await page.getByText("Disconnected").waitFor();
    runDaemon(namespace, new URL(url).host);
    await page.getByText("Live", { exact: true }).waitFor();
    await api.delete(subscriptionIn(namespace, "billing"));
    await lit(page, "deleted");
    await shows(page, "Timeline", /deleted.*the disk is full.*200addFinalizer: patch/);

    await region(page, "Timeline")
      .getByRole("button", { name: /^pending.rejectedByChannel/ })
      .click();
    await lit(page, "pending.rejectedByChannel");
    expect(loads).toBe(0);

    const inspect = cluster.spawn(["inspect", "--state", stateOf(namespace)]);
    const fileUrl = await eventually(() => /http:\S+\d/.exec(inspect.log())?.[0]);
    const shared = await open(`${fileUrl}/${new URL(page.url()).hash}`);
    await lit(shared, "pending.rejectedByChannel");
    await shared.getByText("State file", { exact: true }).waitFor();
  });

  test("a failing write shows its retry, Retry now sends it, and a pause shows the command that lifts it", async () => {
    const namespace = await cluster.namespace();
    const lift = cluster.intercept(({ isWrite, path }) =>
      isWrite && path.endsWith("/subscriptions/audit")
        ? { status: 429, message: "slow down", headers: { "Retry-After": "600" } }
        : undefined,
    );
    await cluster.api.create(subscriptionIn(namespace, "audit"));
    const page = await open(await runDaemon(namespace).url());
    await region(page, "Actors")
      .getByRole("link", { name: `${namespace}/audit` })
      .click();
    await shows(page, "Verdict", /Next retry in.*slow down/);
    lift();
    await page.getByRole("button", { name: "Retry now" }).click();
    await shows(page, "Verdict", /pending.awaitingChannel.*does not exist/);
    await shows(page, "Timeline", "retry requested");

    const env = { KUBECONFIG: cluster.plane.kubeconfig };
    await watchkeeper(["pause", "subscriptions/audit", "-n", namespace], env);
    const [, ...resume] = (await page.locator(".command").innerText()).split(" ");
    expect((await watchkeeper(resume, env)).stdout).toBe(`Subscription ${namespace}/audit is resumed.\n`);
    await page.locator(".command").waitFor({ state: "detached" });
    await shows(page, "Timeline", /audit resumed.*audit paused/);
  });

  test("the keyboard searches, opens an actor, steps through its history and goes back", async () => {
    const { cluster: embedded, url } = await inspectJobs([
      job("deploy", "web", { after: "image" }),
      job("build", "docs"),
    ]);
    await embedded.api.create(job("build", "image", { done: "yes" }));
    await embedded.advance(1000);
    const page = await open(url);
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await shows(page, "Actors", "3 of 3");
    await press("/", "w", "e", "Enter");
    await shows(page, "Actors", "1 of 1");
    expect(page.url()).toContain("search=we");
    await press("j", "Enter");
    await shows(page, "Timeline", /ConfigMap default\/image created/);
    await press("j", "j");
    await lit(page, "pending.waiting");
    await press("k");
    await lit(page, "ready");
    await press("Escape", "Escape");
    await shows(page, "Actors", "3 of 3");
  });

  test("a key that is pressed as soon as a step is shown acts on that step", async () => {
    const page = await open((await inspectJobs([job("build", "docs")])).url);
    await page.evaluate(`new MutationObserver((_, observer) => {
      if (!document.querySelector(".timeline .step")) return;
      observer.disconnect();
      dispatchEvent(new KeyboardEvent("keydown", { key: "j" }));
    }).observe(document.body, { subtree: true, childList: true })`);
    await region(page, "Actors").getByRole("link", { name: "default/docs" }).click();
    await region(page, "Timeline").locator(".step").first().waitFor();
    expect(page.url()).toContain("step=");
  });

  test("the three pictures are drawn and linked, and markup from the cluster stays text", async () => {
    const say = '<img src="x" onerror="alert(1)"><b>bold</b>';
    const { url } = await inspectJobs([
      job("deploy", "web", { say, after: "image" }),
      job("build", "image", { done: "yes" }),
    ]);
    const page = await open(url);
    await shows(page, "Actors", say);
    await region(page, "Actors").getByRole("link", { name: "default/web" }).click();
    for (const name of ["Verdict", "Timeline", "Traffic", "Inputs", "Sayings"]) await shows(page, name, say);
    expect(await page.locator("main img, main b").count()).toBe(0);
    await shows(page, "Traffic", /75%stable25%canary/);
    await region(page, "Inputs").getByRole("link", { name: "input" }).click();
    await page.getByRole("heading", { name: "default/image" }).waitFor();
  });

  test("it asks for the token, says when it is empty, and keeps the chosen theme", async () => {
    const page = await open((await inspectJobs([], { env: { WATCHKEEPER_TOKEN: TOKEN } })).url);
    await page.getByLabel("Token", { exact: true }).fill(TOKEN);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "No actors are running" }).waitFor();
    await page.getByRole("button", { name: "Use the dark theme" }).click();
    await page.reload();
    await shows(page, "Latest transitions", "Nothing has happened yet.");
    expect(await page.evaluate("getComputedStyle(document.documentElement).colorScheme")).toBe("dark");
  });
});

test("pause uses the caller's own rights", async () => {
  const namespace = await cluster.namespace();
  const object = await cluster.api.create(subscriptionIn(namespace, "audit"));
  const pause = (target: string, as?: string) =>
    watchkeeper(["pause", target], { KUBECONFIG: cluster.plane.writeKubeconfig({ as, namespace }) });
  const annotations = async () => (await cluster.api.get(object)).metadata.annotations;
  expect(await pause("subscription/audit", "intern")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/"intern" cannot patch/),
  });
  expect((await pause("subscription/absent")).stderr).toMatch(/not found/);
  expect((await pause("routemap/audit")).stderr).toMatch(/no kind "routemap"/);
  expect(await annotations()).toBeUndefined();
  await pause("subscription/audit");
  expect(await annotations()).toEqual({ "watchkeeper.dev/paused": "true" });
});

test("the probes' own address serves nothing else", async () => {
  const daemon = runDaemon(await cluster.namespace(), undefined, "--probes", "127.0.0.1:0");
  const probes = await eventually(() => /"probes":"([^"]+)"/.exec(daemon.log())?.[1]);
  const statuses = () =>
    Promise.all(
      ["/healthz", "/readyz", "/metrics", "/", "/api/actors"].map(
        async (path) => (await fetch(probes + path)).status,
      ),
    );
  await expect.poll(statuses).toEqual([200, 200, 200, 404, 404]);
});
