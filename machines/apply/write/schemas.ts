import { stringAt, type ApiResource } from "watchkeeper";
import { ApiError, type Client } from "watchkeeper/kube";
import { schemaOf, takesStrategicPatch, type Schema } from "watchkeeper/merge";
import { Once } from "../once.ts";

const INDEX = "/openapi/v3";

/** The server's OpenAPI documents, each fetched once and only if a patch needs it. */
export class Schemas {
  readonly #documents = new Once<unknown>();
  readonly #schemas = new Once<Schema | undefined>();

  constructor(private readonly client: Client) {}

  /** `undefined` for a kind that takes a JSON merge patch. It throws rather than guess, which would replace lists. */
  of(resource: ApiResource): Promise<Schema | undefined> {
    const { group, apiVersion, kind } = resource;
    return this.#schemas.get(`${apiVersion}/${kind}`, async () => {
      const path = `${group ? "apis" : "api"}/${apiVersion}`;
      const url = stringAt(await this.#document(INDEX), "paths", path, "serverRelativeURL");
      if (!url?.startsWith("/")) {
        // A new CRD takes a moment to be published.
        this.#documents.forget(INDEX);
        throw new ApiError(503, `the server has no OpenAPI document for ${apiVersion}`);
      }
      const document = await this.#document(url);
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
        throw new ApiError(
          error.status,
          `cannot read ${path}: ${error.message}`,
          undefined,
          error.retryAfterMs,
        );
      }
    });
  }
}
