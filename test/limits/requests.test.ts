import { createServer } from "node:net";
import { Client, credentials, status } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import routemap from "../../machines/routemap/index.ts";
import { createGrpcServer } from "../../src/abn/grpc.ts";
import { Records } from "../../src/abn/records.ts";
import { AbnService } from "../../src/abn/service.ts";
import { bind } from "../../src/inspector/listen.ts";
import { serveInspector } from "../../src/inspector/server.ts";
import { engineSubject } from "../../src/inspector/subject.ts";
import { silentLog } from "../../src/log/log.ts";
import { Store } from "../../src/store/store.ts";
import { EmbeddedCluster } from "../../src/testing/index.ts";

const LOOPBACK = { host: "127.0.0.1", port: 0 };

test("the inspector refuses a long URL or header, keeps no body, and goes on serving", async () => {
  const cluster = new EmbeddedCluster();
  const server = await serveInspector(engineSubject(cluster.start([routemap]).engine), LOOPBACK, { env: {} });
  onTestFinished(() => server.close().then(() => cluster.stop()));
  const statusOf = async (path: string, init = {}) => (await fetch(server.url + path, init)).status;
  const long = "x".repeat(17_000);
  expect(await statusOf(`/api/actors?name=${long}`)).toBe(431);
  expect(await statusOf("/api/actors", { headers: { cookie: long } })).toBe(431);
  expect(await statusOf("/api/history?machine=a&key=b&limit=2001")).toBe(400);

  // The body never ends, so an answer shows that nothing waited to hold it.
  const body = new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(2 ** 16)) });
  expect(await statusOf("/api/retry?machine=a&key=b", { method: "POST", body, duplex: "half" })).toBe(404);
  expect(await statusOf("/api/actors")).toBe(200);
});

test.for([
  ["as it is", 0],
  ["once it is decompressed", 2],
] as const)("the A/B/n service refuses a request that is over 64 KiB %s", async ([, compression]) => {
  const store = new Store(":memory:");
  const versions = () => [{ weight: 1, signature: "s" }];
  const grpc = createGrpcServer(new AbnService(versions, new Records(store.database, Date.now), silentLog));
  const server = createServer((socket) => grpc.accept(socket));
  const client = new Client(await bind(server, LOOPBACK, ""), credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
    "grpc.default_compression_algorithm": compression,
  });
  onTestFinished(() => [client, grpc, server, store].forEach((one) => one.close()));
  const same = (bytes: Buffer) => bytes;
  const lookUp = (request: Buffer) =>
    new Promise((resolve) =>
      client.makeUnaryRequest("/main.ABN/Lookup", same, same, request, (error) => resolve(error?.code)),
    );

  const ordinary = Buffer.from("\x0a\x01a\x12\x01u");
  expect(await lookUp(Buffer.alloc(11_000 * ordinary.length, ordinary))).toBe(status.RESOURCE_EXHAUSTED);
  expect(await lookUp(ordinary)).toBeUndefined();
});
