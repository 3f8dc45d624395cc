// Paths are from the root of the repository, where `npm run lint` runs.

import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-var": "error",
      "max-len": ["error", 120],
      "max-lines": ["error", 500],
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Use `el`." }))],
    },
  },
  { files: ["tests/browser/*.js"], languageOptions: { globals: globals.node } },
];
