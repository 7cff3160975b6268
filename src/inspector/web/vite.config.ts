import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  logLevel: "warn",
  // The page's content policy allows no inline data.
  build: { outDir: "../../../dist/web", emptyOutDir: true, assetsInlineLimit: 0 },
});
