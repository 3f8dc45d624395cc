// The Play tab.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, sees } from "./harness.js";

async function seated(t, game) {
  const { page } = await open(t);
  await page.evaluate((it) => localStorage.setItem("delcheck.game", JSON.stringify(it)), { moves: [], ...game });
  await page.getByRole("tab", { name: "Play" }).click();
  await sees(page, ".play .hand");
  return page;
}

const settled = (page) => sees(page, ".play:not([aria-busy]) .turn");

test("a question by keyboard rules case files out, and a reload keeps the game", async (t) => {
  const page = await seated(t, { seed: 1, categories: 3, opponent: "random" });
  await sees(page, ".play h2", "27 of 64 case files are possible");
  const hand = await page.locator(".hand b").allTextContents();
  for (const file of await page.locator(".files .open").allTextContents()) {
    assert.ok(hand.every((card) => !file.includes(card)), `${file} holds one of ${hand}`);
  }

  await page.locator(".turn input:checked").first().focus();
  for (const key of ["Tab", "ArrowRight", "Tab", "ArrowRight", "ArrowRight", "Enter"]) await page.keyboard.press(key);
  await sees(page, ".log li", "P2 shows r3 of s1,w2,r3 to P1");
  const [left, gone] = [await page.locator(".files .open").count(), await page.locator(".files .fresh").count()];
  assert.deepEqual([left, gone], [18, 9]);

  const log = await page.locator(".log li").allTextContents();
  await page.reload();
  await sees(page, ".log li", "P1 asks");
  assert.deepEqual(await page.locator(".log li").allTextContents(), log);
});

test("following the hints wins, and the game opens as a story", async (t) => {
  const page = await seated(t, { seed: 1, categories: 2, opponent: "random" });
  for (let moves = 0; await page.locator(".turn form").count(); moves++) {
    assert.ok(moves < 40, "the game does not end");
    await page.getByRole("button", { name: "Hint" }).click();
    const advised = (await page.locator(".turn .notice b").textContent()).replace(/\. $/, "");
    await page.getByRole("button", { name: advised.startsWith("Ask") ? "Ask" : advised, exact: true }).click();
    await settled(page);
  }
  await sees(page, ".turn .notice", "You win.");
  await sees(page, ".play h2", "You know the case file");
  const swaps = (await page.locator(".log li").allTextContents()).filter((line) => line.startsWith("P2 swaps"));
  assert.ok(swaps.every((line) => line === "P2 swaps ?"), `${swaps} gives a hidden swap away`);

  await page.getByRole("button", { name: "Explore this game" }).click();
  await sees(page, "#panel-explore", "P1 accuses");
});
