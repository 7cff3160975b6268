// Joins the modules behind apply, diff and delete into one file, in place of what tsc wrote.
// Finding and linking them one by one takes Node longer than applying a small manifest does.
import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  ssr: { noExternal: true },
  build: {
    ssr: "dist/src/cli/apply/run.js",
    outDir: "dist/src/cli/apply",
    emptyOutDir: false,
    target: "node20",
    license: { fileName: "run.licenses.md" },
    rolldownOptions: {
      // main.js must see the same UserError. The rest is loaded only on demand.
      external: [/\/(?:user-error|history)\.js$/, "@kubernetes/client-node/dist/config.js"],
      makeAbsoluteExternalsRelative: true,
      output: { chunkFileNames: "[name].chunk.js" },
    },
  },
});
