// npm run bench [-- NAME [ARGUMENT...]]. Each file beside this one is a benchmark, and has a process to itself.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { packageFile } from "../../dist/src/package.js";

const [asked, ...args] = process.argv.slice(2);
const names = readdirSync(packageFile("test/bench"))
  .filter((file) => file.endsWith(".ts") && file !== "main.ts")
  .map((file) => file.slice(0, -".ts".length));

if (process.platform !== "linux" || (asked && !names.includes(asked))) {
  console.error(`The benchmarks need Linux, and are: ${names.join(", ")}.`);
  process.exit(2);
}
console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const name of asked ? [asked] : names) {
  console.log(`\n# ${name}`);
  const script = [packageFile("node_modules/.bin/jiti"), packageFile("test/bench", `${name}.ts`)];
  if (spawnSync(process.execPath, [...script, ...args], { stdio: "inherit" }).status !== 0)
    process.exitCode = 1;
}
