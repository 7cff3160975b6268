// `watchkeeper/kube`: the API client, for code that talks to a cluster without the engine.
export { silentLog, type Log } from "../log/log.ts";
export { VERSION } from "../package.ts";
export { sleep, systemClock, type Clock } from "../time/clock.ts";
export { ApiError, hasStatus } from "./api-error.ts";
export { APPLY_PATCH, Client, MERGE_PATCH, pathOf, type ApiRequest } from "./client.ts";
export { discover, type Catalog } from "./discovery.ts";
export { loadConnection } from "./kubeconfig.ts";
export { readManifests } from "./manifests.ts";
export { isOlder, refOf } from "./objects.ts";
export { withSecretData } from "./secret-data.ts";
export { HttpsTransport } from "./transport.ts";
export { listAndWatch } from "./watch.ts";
