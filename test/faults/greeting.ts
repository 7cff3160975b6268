// The example machine's objects, for faults that concern the engine and no one workflow.
import { packageFile } from "../../src/package.ts";

export const GREETING_CRD = packageFile("examples/operator/crd.yaml");
export const GREETING_FILES = [GREETING_CRD, packageFile("examples/operator/world.yaml")];
export const world = { apiVersion: "examples.watchkeeper.dev/v1", kind: "Greeting", name: "world" };
export const page = { apiVersion: "v1", kind: "ConfigMap", name: "world" };
