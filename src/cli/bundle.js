// Joins the modules behind a command into few files, in place of the entry that tsc wrote. Finding and linking them
// one by one takes Node longer than applying a small manifest does, and is a quarter of the daemon's start.
import { basename, dirname } from "node:path";
import { build } from "vite";

/** main.js must see the same UserError. The rest is loaded only on demand. */
const APART = /\/(?:user-error|history)\.js$|^@grpc\/|^jiti$|client-node\/dist\/config\.js$/;

for (const entry of ["dist/src/cli/apply/run.js", "dist/src/cli/daemon-commands.js"]) {
  const name = basename(entry, ".js");
  await build({
    configFile: false,
    logLevel: "warn",
    ssr: { noExternal: true },
    build: {
      ssr: entry,
      outDir: dirname(entry),
      emptyOutDir: false,
      target: "node20",
      license: { fileName: `${name}.licenses.md` },
      rolldownOptions: {
        // A user's machine is offered the whole of zod, of which we need a part.
        external: (id, importer = "") =>
          APART.test(id) || (id === "zod" && importer.endsWith("user-machine.js")),
        makeAbsoluteExternalsRelative: true,
        output: { chunkFileNames: `${name}.[name].js` },
      },
    },
  });
}
