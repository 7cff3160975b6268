import { execFile } from "node:child_process";
import { expect, test } from "vitest";
import { packageFile } from "../../src/package.ts";

const [HEAP_MIB, CPU_SECONDS] = [256, 60];

// The cap is on CPU time, which a busy machine does not stretch. Work that is quadratic in a megabyte takes far longer.
test.for(["yaml", "text", "machines"])(
  "hostile %s stays under the caps",
  { timeout: 600_000 },
  async (group) => {
    const node = [
      process.execPath,
      `--max-old-space-size=${HEAP_MIB}`,
      packageFile("test/limits/hostile.js"),
      group,
    ];
    const failure = await new Promise((resolve) =>
      execFile("sh", ["-c", `ulimit -t ${CPU_SECONDS}; exec "$@"`, "sh", ...node], (error, stdout) =>
        resolve(
          error &&
            `${stdout.trim().split("\n").at(-1)}: ${error.signal ?? ""} ${error.message.slice(0, 2000)}`,
        ),
      ),
    );
    expect(failure).toBeNull();
  },
);
