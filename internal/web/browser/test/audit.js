import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { addCluster, api, button, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

scenario("the audit log is filtered and exported, and leads to the diff of an old revision", async (open) => {
  const cluster = await addCluster("audited", { preRunCommand: "step=first" });
  // History's first page has fewer.
  for (let step = 0; step < 16; step++) await api("POST", `${cluster}/setting`, { storageClass: `class-${step}` });
  const page = await signIn(await open(), "/audit");
  const [{ actor }] = (await api("GET", "/audit?cluster=audited&limit=1")).items;
  const day = (offset) => new Date(Date.now() + offset * 86_400_000).toISOString().slice(0, 10);

  await field(page, "Person").fill(actor.toUpperCase());
  await field(page, "Cluster").fill("audited");
  await field(page, "Action").selectOption("settings");
  await field(page, "From (UTC)").fill(day(-1));
  await field(page, "To (UTC)").fill(day(0));
  await follow(button(page, "Filter"));
  assert.deepEqual(await page.locator("tbody code").allInnerTexts(), Array(17).fill("settings.save"));
  await inspect(page, "audit-filtered");

  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Export as JSON lines").click()]);
  const events = (await readFile(await download.path(), "utf8")).trimEnd().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(events.map((event) => event.clusterName), Array(17).fill("audited"));

  await follow(link(page, "Show the diff").last());
  await sees(page, "Saved the settings as revision 1: Pre Run");
  await sees(page, "+step=first");
  await inspect(page, "audit-event");

  await api("DELETE", cluster);
  await addCluster("audited", { preRunCommand: "step=successor" });
  await page.reload();
  await sees(page, "The diff was deleted with the cluster.");
  assert.doesNotMatch(await page.getByRole("main").innerText(), /step=/);
});
