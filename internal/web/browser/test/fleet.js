// The console of these cases has 60 clusters, which internal/e2e/browser_fleet_test.go describes.

import assert from "node:assert/strict";
import { api, button, expectRefusal, field, follow, inspect, link, scenario, sees, shoot, signIn } from "./harness.js";

const address = process.env.TEST_FLEET;

// Plain selectors are much quicker than roles in a table of 50 rows.
const names = (page) => page.locator(".clusters tbody th > a").allInnerTexts();
const count = (page, text) => page.locator(".counts a", { hasText: text });
const heading = (page, text) => page.locator(".clusters thead th", { hasText: text });
const query = (page) => Object.fromEntries(new URL(page.url()).searchParams);

async function search(page, selector) {
  await page.locator("#selector").fill(selector);
  await follow(page.locator(".filters button"));
}

scenario("the fleet is filtered, sorted and paged without JavaScript", async (open) => {
  const page = await signIn(await open({ hosts: [address], javaScriptEnabled: false }), `${address}/`);
  await follow(heading(page, "Name").locator("a"));
  assert.equal(await heading(page, "Name").getAttribute("aria-sort"), "descending");
  const first = await names(page);
  assert.equal(first[0], "shop-staging-us");
  await follow(page.locator("[rel=next]"));
  assert.match(await page.locator(".list-end").innerText(), /10 of 60 clusters/);
  assert.equal((await names(page)).at(-1), "ads-dev-eu");
  await follow(page.locator("[rel=prev]"));
  assert.deepEqual(await names(page), first);

  await follow(count(page, "5 need attention"));
  assert.deepEqual(await names(page), [
    "shop-dev-us", "search-prod-eu", "media-staging-us", "data-dev-eu", "checkout-prod-us",
  ]);
  await follow(link(page, "env=prod").first());
  assert.deepEqual(await names(page), ["search-prod-eu", "checkout-prod-us"]);
  assert.equal(await count(page, "in all").innerText(), "20 in all");
  await page.locator("#provider").selectOption("AWS");
  await search(page, "env in (prod,dev)");
  assert.deepEqual(await names(page), ["shop-dev-us", "checkout-prod-us"]);
  await follow(count(page, "failed"));
  assert.deepEqual(query(page), { condition: "failed", provider: "aws", selector: "env in (prod,dev)", sort: "-name" });
  assert.deepEqual(await names(page), ["checkout-prod-us"]);

  expectRefusal(page, 400);
  await search(page, "env=prod team=a");
  assert.match(await page.getByRole("alert").innerText(), /position 10/);
  assert.equal(await page.locator("mark").innerText(), "t");
  assert.equal(await page.locator("#selector").inputValue(), "env=prod team=a");
});

scenario("a condition leads from the fleet to its cause, and on to the run", async (open) => {
  const page = await signIn(await open({ hosts: [address] }), `${address}/?sort=attention`);
  await shoot(page, "fleet");
  await follow(count(page, "need attention"));
  const chart = await page.getByRole("figure", { name: "Node Autoscaler on AWS" }).ariaSnapshot();
  assert.match(chart, /0\.19\.0 on 28 clusters[^]*0\.18\.1 on 1 cluster[^]*0\.17\.0 on 1 cluster/);
  const row = await page.getByRole("row", { name: "checkout-prod-us" }).innerText();
  assert.match(row, /us-west-2\s+4711\d+[^]*0\.18\.1 → target 0\.19\.0[^]*\dm ago/);
  await inspect(page, "fleet-attention");

  await follow(link(page, "failed"));
  const cause = await page.locator(":target").innerText();
  assert.match(cause, /Node Autoscaler[^]*Wait for the pods[^]*does not tolerate[^]*Next: Fix/);
  assert.equal(await link(page, "gold").getAttribute("href"), "/value-sets/gold");
  await inspect(page, "overview");

  await follow(link(page, "Runs"));
  await field(page, "Status").selectOption("failed");
  await search(page, "env=prod");
  assert.match(await page.locator("tbody").innerText(), /^Upgrade[^]*checkout-prod-us\s+failed[^]*by robin$/);
  await inspect(page, "runs");
  await follow(link(page, "Upgrade"));
  await sees(page, "does not tolerate");
  await shoot(page, "run");
});

scenario("labels are checked, merged with a colleague's, forced and kept in the history", async (open) => {
  const { items: [{ clusterID }] } = await api("GET", "/clusters?selector=tier%3Dgold", undefined, address);
  const cluster = `/clusters/${clusterID}`;
  const page = await signIn(await open({ hosts: [address] }), address + cluster);
  await follow(link(page, "Edit the labels"));
  const labels = field(page, "Labels");
  await labels.fill("env=prod\nteam=checkout\ntier=silver\nlog=debug");
  await follow(button(page, "Preview"));
  assert.match(await page.locator("#effect").innerText(), /Gained: silver\s+Lost: gold[^]*logLevel[^]*debug/);
  await shoot(page, "labels-preview");

  await api("PATCH", cluster, { labels: { owner: "robin" } }, address);
  await labels.fill("env=prod\nteam=checkout\ntier=silver");
  expectRefusal(page, 409, 422);
  await follow(button(page, "Save"));
  const conflict = await page.getByRole("alert").innerText();
  assert.match(conflict, /Their change\s+\+owner=robin\s+Your change\s+-tier=gold\s+\+tier=silver/);
  assert.equal(await labels.inputValue(), "env=prod\nowner=robin\nteam=checkout\ntier=silver");
  await shoot(page, "labels-conflict");

  await follow(button(page, "Save"));
  assert.match(await page.getByRole("alert").innerText(), /Not saved[^]*labels\.log/);
  await inspect(page, "labels");
  await follow(button(page, "Save anyway"));
  await follow(link(page, "The overview"));
  assert.match(await page.locator("#pending").innerText(), /Node Autoscaler lacks a saved change to a value set/);
  await follow(link(page, "History"));
  await sees(page, /Labels\s+-tier=gold\s+\+tier=silver/);
});
