import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["test-results", "src/data/schema.d.ts"] },
  js.configs.recommended,
  typescript.configs.recommended,
  { files: ["src/**"], extends: [hooks.configs.flat.recommended] },
  {
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']",
          message: "Users' text stays text.",
        },
      ],
    },
  },
);
