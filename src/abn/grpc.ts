import { Server, ServerCredentials, status, type handleUnaryCall } from "@grpc/grpc-js";
import type { Socket } from "node:net";
import { fromJSON } from "@grpc/proto-loader";
import { messageOf, stringAt } from "../json/narrow.ts";
import type { AbnService } from "./service.ts";

const LONGEST_REQUEST_BYTES = 64 * 1024;

const strings = (...names: string[]): { fields: Record<string, { type: string; id: number }> } => ({
  fields: Object.fromEntries(names.map((name, i) => [name, { type: "string", id: i + 1 }])),
});

/** Iter8's wire format. A field's number is its position. */
const MESSAGES = {
  Application: strings("name", "user"),
  MetricValue: strings("name", "value", "application", "user"),
  VersionRecommendation: { fields: { versionNumber: { type: "int32", id: 1 } } },
  Empty: strings(),
  ABN: {
    methods: {
      Lookup: { requestType: "Application", responseType: "VersionRecommendation", comment: "" },
      WriteMetric: { requestType: "MetricValue", responseType: "Empty", comment: "" },
    },
  },
};

export interface GrpcServer {
  accept(socket: Socket): void;
  close(): void;
}

/** Speaks plaintext gRPC on the connections that it is given. */
export function createGrpcServer(service: AbnService): GrpcServer {
  // Leave channelz on: `forceShutdown` ends only the sessions that it tracks.
  const server = new Server({
    "grpc.max_receive_message_length": LONGEST_REQUEST_BYTES,
  });
  const definition = fromJSON({ nested: { main: { nested: MESSAGES } } })["main.ABN"];
  if (!definition || "format" in definition) throw new Error("main.ABN is not a service");
  server.addService(definition, {
    Lookup: unary((field) => ({ versionNumber: service.lookup(field("name"), field("user")) })),
    WriteMetric: unary((field) => {
      service.writeMetric(field("application"), field("user"), field("name"), field("value"));
      return {};
    }),
  });
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
  return { accept: (socket) => injector.injectConnection(socket), close: () => server.forceShutdown() };
}

function unary(answer: (field: (name: string) => string) => object): handleUnaryCall<unknown, object> {
  return ({ request }, reply) => {
    try {
      reply(
        null,
        answer((name) => stringAt(request, name) ?? ""),
      );
    } catch (error) {
      reply({ code: status.UNKNOWN, details: messageOf(error) });
    }
  };
}
