import type { ApiResource } from "watchkeeper";
import { ApiError, type Client } from "watchkeeper/kube";
import { schemaOf, takesStrategicPatch, type Schema } from "watchkeeper/merge";
import { Once } from "../once.ts";

/** The server's OpenAPI documents, each fetched once and only if a patch needs it. */
export class Schemas {
  readonly #documents = new Once<unknown>();
  readonly #schemas = new Once<Schema | undefined>();

  constructor(private readonly client: Client) {}

  /** `undefined` for a kind that takes a JSON merge patch. It throws rather than guess, which would replace lists. */
  of(resource: ApiResource): Promise<Schema | undefined> {
    const { group, apiVersion, kind } = resource;
    return this.#schemas.get(`${apiVersion}/${kind}`, async () => {
      // Not the index's URL, whose hash turns into a redirect whenever a CRD of the group changes.
      const document = await this.#document(`/openapi/v3/${group ? "apis" : "api"}/${apiVersion}`);
      if (!takesStrategicPatch(document, resource)) return undefined;
      const schema = schemaOf(document, resource);
      if (!schema) throw new Error(`the server's OpenAPI document has no schema for ${kind}`);
      return schema;
    });
  }

  #document(path: string): Promise<unknown> {
    return this.#documents.get(path, async () => {
      try {
        return (await this.client.request("GET", path)).body;
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        // A new CRD takes a moment to be published, so a 404 is worth a retry.
        const status = error.status === 404 ? 503 : error.status;
        throw new ApiError(status, `cannot read ${path}: ${error.message}`, undefined, error.retryAfterMs);
      }
    });
  }
}
