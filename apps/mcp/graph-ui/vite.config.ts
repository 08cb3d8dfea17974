import react from "@vitejs/plugin-react";
import { readdirSync, readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vitest/config";

/** Vite's own list would miss the font and the layout worker's libraries. */
function licenses(): Plugin {
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  const notices = Object.entries<Record<string, unknown>>(packages)
    .filter(
      ([folder, { dev, devOptional, optional }]) => folder && !(dev || devOptional || optional),
    )
    .map(([folder, { license }]) => {
      const file = readdirSync(folder)
        .sort()
        .find((name) => /^licen[cs]e/i.test(name));
      const text = file ? readFileSync(`${folder}/${file}`, "utf8") : "";
      return `== ${folder.split("node_modules/").pop()} (${license}) ==\n\n${text.trim()}\n`;
    });
  return {
    name: "licenses",
    generateBundle() {
      this.emitFile({
        type: "asset",
        fileName: "THIRD-PARTY-LICENSES.txt",
        source: notices.join("\n"),
      });
    },
  };
}

export default defineConfig({
  base: "./",
  plugins: [react(), licenses()],
  build: {
    outDir: "../../../src/waggle/web/bundle",
    emptyOutDir: true,
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
  },
  test: { include: ["src/**/*.test.ts"], testTimeout: 60_000 },
});
