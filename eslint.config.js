import js from "@eslint/js";
import globals from "globals";

export default [
  // `twk/frontend/scripts` holds classic scripts that predate these checks.
  { ignores: [".venv/", "twk/frontend/scripts/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-sequences": "error" },
  },
];
