import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Client } from "../../src/kube/client.ts";
import { loadConnection } from "../../src/kube/kubeconfig.ts";
import { HttpsTransport } from "../../src/kube/transport.ts";
import { systemClock } from "../../src/time/clock.ts";

const folder = mkdtempSync(join(tmpdir(), "kubeconfig-"));
// Echoes the request's headers, and rejects the token "expired".
const server = createServer(({ headers, url }, response) =>
  response
    .writeHead(headers.authorization === "Bearer expired" ? 401 : 200)
    .end(JSON.stringify({ ...headers, url })),
);
beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
afterAll(() => {
  server.close();
  server.closeAllConnections();
  rmSync(folder, { recursive: true });
});

function write(name: string, content: unknown, mode = 0o600) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content), { mode });
  return path;
}

const config = (user, cluster = {}, namespace?: string) => ({
  "current-context": "c",
  contexts: [{ name: "c", context: { cluster: "k", user: "u", namespace } }],
  clusters: [{ name: "k", cluster: { server: `http://127.0.0.1:${server.address().port}`, ...cluster } }],
  users: [{ name: "u", user }],
});

function echo(kubeconfig: string, clock = systemClock) {
  const client = new Client(new HttpsTransport(loadConnection({ kubeconfig }), clock));
  return async () => (await client.request("GET", "/api")).body;
}

test("in a KUBECONFIG list the first entry of a name wins, missing files are skipped, and paths are relative to their file", () => {
  const first = write("a/config", { ...config({}, {}, "first"), users: [] });
  const second = write("b/config", config({ tokenFile: "token" }, {}, "second"));
  const connection = loadConnection(
    {},
    { KUBECONFIG: [join(folder, "missing"), first, second].join(delimiter) },
  );
  expect([connection.namespace, connection.user.tokenFile]).toEqual(["first", join(folder, "b/token")]);
});

test("no configuration, an unknown context and an unreadable file each name the cause", () => {
  expect(() => loadConnection({}, { KUBECONFIG: join(folder, "missing") })).toThrow(
    /No kubeconfig at .*--kubeconfig/,
  );
  expect(() => loadConnection({ kubeconfig: write("c", config({})), context: "prod" })).toThrow(
    /no "prod" under contexts/,
  );
  expect(() => loadConnection({ kubeconfig: join(folder, "missing") })).toThrow(
    /Cannot read the kubeconfig: ENOENT/,
  );
});

test("a token file is trimmed, and read again after a minute or a 401", async () => {
  let now = 0;
  write("token", "one\n");
  const ask = echo(write("t", config({ tokenFile: "token" })), { ...systemClock, now: () => now });
  expect((await ask()).authorization).toBe("Bearer one");
  write("token", "expired\n");
  expect((await ask()).authorization).toBe("Bearer one");
  now += 60_000;
  await expect(ask()).rejects.toMatchObject({ status: 401 });
  write("token", "two\n");
  expect((await ask()).authorization).toBe("Bearer two");
});

test("ten concurrent requests run an exec plugin once, from the kubeconfig's folder", async () => {
  const plugin = `#!${process.execPath}
    require("fs").appendFileSync(__dirname + "/runs", "x");
    console.log(JSON.stringify({ status: { token: JSON.parse(process.env.KUBERNETES_EXEC_INFO).kind + process.env.WHO } }));`;
  write("exec/plugin.cjs", plugin, 0o700);
  const ask = echo(
    write("exec/config", config({ exec: { command: "./plugin.cjs", env: [{ name: "WHO", value: "-me" }] } })),
  );
  const replies = [...(await Promise.all(Array.from({ length: 10 }, ask))), await ask()];
  expect(new Set(replies.map(({ authorization }) => authorization))).toEqual(
    new Set(["Bearer ExecCredential-me"]),
  );
  expect(readFileSync(join(folder, "exec/runs"), "utf8")).toBe("x");
});

test("a failing plugin's error shows neither its output nor its arguments", async () => {
  for (const script of ["console.log('s3cret')", "process.exit(1) // s3cret"]) {
    const ask = echo(write("failing", config({ exec: { command: process.execPath, args: ["-e", script] } })));
    await expect(ask()).rejects.toThrow(/credential plugin (?!.*s3cret)/s);
  }
});

test("a plugin that is missing, prompts or gives nothing is named as the cause", async () => {
  const node = (script: string) => ({ command: process.execPath, args: ["-e", script] });
  const plugins = [
    [
      { command: "./absent", installHint: "Ask for the login tool." },
      "not installed. Ask for the login tool.",
    ],
    [node("require('fs').readFileSync(0); console.error('no answer'); process.exit(1)"), "no answer"],
    [node("console.log('{}')"), "neither a token nor a certificate"],
  ];
  for (const [exec, cause] of plugins)
    await expect(echo(write("useless", config({ exec })))()).rejects.toThrow(cause);
});

test("a plugin is told of its cluster, whose CA bundle may have comments in any script", async () => {
  const cluster = {
    "certificate-authority-data": Buffer.from("# Főtanúsítvány\n").toString("base64"),
    "tls-server-name": "api.example.com",
  };
  const script = "console.log(JSON.stringify({ status: { token: process.env.KUBERNETES_EXEC_INFO } }))";
  const exec = { command: process.execPath, args: ["-e", script], provideClusterInfo: true };
  const { authorization } = await echo(write("told", config({ exec }, cluster)))();
  expect(JSON.parse(authorization.replace("Bearer ", "")).spec.cluster).toMatchObject(cluster);
});

test("a credential in the kubeconfig wins over its plugin, as in kubectl", async () => {
  write("stored-token", "stored");
  const exec = { command: "./absent" };
  for (const user of [{ token: "stored" }, { tokenFile: "stored-token" }])
    expect((await echo(write("both", config({ ...user, exec })))()).authorization).toBe("Bearer stored");
});

test("a user without a password sends an empty one", async () => {
  const { authorization } = await echo(write("basic", config({ username: "ann" })))();
  expect(authorization).toBe(`Basic ${btoa("ann:")}`);
});

test("impersonation and a server's path prefix are honoured", async () => {
  const cluster = { server: `http://127.0.0.1:${server.address().port}/k8s/prod/` };
  const user = {
    as: "ann",
    "as-uid": "7",
    "as-groups": ["a", "b"],
    "as-user-extra": { "x.io/scope": ["view"] },
  };
  const reply = await echo(write("as", config(user, cluster)))();
  expect(reply).toMatchObject({
    url: "/k8s/prod/api",
    "impersonate-user": "ann",
    "impersonate-uid": "7",
    "impersonate-group": "a, b",
    "impersonate-extra-x.io%2fscope": "view",
  });
});

test("a server that is not a URL is named", () => {
  const path = write("typo", config({}, { server: "https://127.0.0.1:port" }));
  expect(() => echo(path)).toThrow('The kubeconfig\'s server "https://127.0.0.1:port" is not a URL');
});
