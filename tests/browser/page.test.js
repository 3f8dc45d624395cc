// The frame of the page.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, sees } from "./harness.js";

test("the page opens on the Explore tab", async (t) => {
  const { page } = await open(t);
  await sees(page, "[role=tab][aria-selected=true]", "Explore");
  assert.match(page.url(), /#explore$/);
});
