// Value sets. The set matches only the clusters that its case adds.

import assert from "node:assert/strict";
import {
  api, append, button, editor, expectRefusal, field, follow, inspect, leaveUnsaved, link, rewrite, scenario, sees,
  shoot, signIn, textOf,
} from "./harness.js";

const na = "Node Autoscaler values";
const path = "/value-sets/platform";

/** Adds more clusters than the editor checks as the user types. Only the last has no team. */
async function addFleet() {
  const ids = [];
  for (let i = 1; i <= 22; i++) {
    const labels = i < 22 ? { tier: "shared", team: `team-${i % 7}` } : { tier: "shared" };
    const clusterName = `shared-${String(i).padStart(2, "0")}`;
    const record = { clusterName, cloudProvider: "aws", region: "us-west-2", accountID: "012345678901", labels };
    ids.push((await api("POST", "/clusters", record)).clusterID);
  }
  await api("POST", `/clusters/${ids[0]}/setting`, { naValues: "replicas: 9\n" });
  return ids;
}

/** Notes each text that the progress meter shows. */
const watchProgress = (page) => page.evaluate(() => {
  const meter = document.querySelector("[data-progress]");
  window.shown = [];
  new MutationObserver(() => meter.hidden || window.shown.push(meter.textContent)).observe(meter, { childList: true });
});

scenario("a value set is written, previewed, forced, merged, deleted and restored", async (open) => {
  const ids = await addFleet();
  const [own] = ids;
  const page = await signIn(await open(), "/value-sets");
  await shoot(page, "value-sets-empty");
  await follow(link(page, "Add a value set"));
  await field(page, "Name").fill("platform");
  await field(page, "Selector").fill("tier in (");
  await page.locator("#reach .misfit").waitFor();
  await field(page, "Selector").fill("tier=shared");
  await append(page, na, "replicas: 3\nlogLvel: <b>debug</b>\n");
  await link(page, "22 clusters").waitFor();
  await page.locator("#effect").getByText("<b>debug</b>").waitFor();
  await rewrite(page, na, "replicas: 3\nlogLvel: debug\ntolerations+:\n  - {key: dedicated, operator: Exists}\n");
  await sees(page, "only the 20 that are checked as you type");

  await watchProgress(page);
  await button(page, "Preview").click();
  await page.locator("#values-findings summary", { hasText: "22 clusters" }).click();
  await page.locator("#values-findings").getByRole("link", { name: "shared-22" }).waitFor();
  assert.ok((await page.evaluate(() => window.shown)).includes("Checked 22 of 22 clusters"));
  assert.match(await page.locator("#effect .without-effect").innerText(), /Hidden by\s+cluster\s+shared-01/);
  await editor(page, na).getByText("Change to logLevel").click();
  await append(page, na, "podLabels:\n  team: ${labels.team}\n");
  await button(page, "Save").click();
  await page.getByRole("alert").getByText("This concerns shared-22.").waitFor();
  await editor(page, na).locator(".inline-finding.error", { hasText: "This concerns shared-22." }).waitFor();
  await inspect(page, "value-set-refused");
  await follow(button(page, "Save anyway"));
  await sees(page, "Saved.");
  const first = await api("GET", path);
  assert.deepEqual([first.revision, first.naValues.split("\n")[1]], [1, "logLevel: debug"]);

  const naValues = `${first.naValues}# Theirs.\nlogLvel: info\n`;
  await api("PUT", `${path}?force=true`, { selector: "tier=shared", naValues });
  await field(page, "Selector").fill("tier=shared,team");
  await rewrite(page, na, first.naValues.replace("replicas: 3", "replicas: 4"));
  await leaveUnsaved(page, () => follow(link(page, "History")));
  await page.goBack();
  await editor(page, na).getByText("replicas: 4").waitFor();
  expectRefusal(page, 409);
  await follow(button(page, "Save"));
  await sees(page, "admin saved first");
  assert.match(await textOf(page, "naValues"), /^replicas: 4\n.*# Theirs\./s);
  await shoot(page, "value-set-conflict");
  await follow(button(page, "Save"));

  await page.goto(`/clusters/${own}/settings`);
  await page.locator("#values-findings").getByText(`Value set platform, ${na}, line 8:`).waitFor();
  await append(page, na, "\n".repeat(8) + "replcas: 1\n");
  await editor(page, na).getByText("replcas, so").waitFor();
  assert.equal(await page.locator(".inline-finding").count(), 1, "a set's finding is at a line of the cluster's text");
  await shoot(page, "settings-with-sets");
  await leaveUnsaved(page, () => page.goto(`/clusters/${own}/values?show=changed`));
  await shoot(page, "values-with-sets");
  await follow(page.getByRole("row", { name: "logLevel" }).getByRole("link", { name: "set:platform" }));

  await follow(link(page, "Delete…"));
  await page.locator("#effect").getByText("21 clusters").first().waitFor();
  await shoot(page, "value-set-delete");
  await follow(button(page, "Delete"));
  await follow(link(page, "history"));
  await page.getByText("Revision 3", { exact: true }).waitFor();
  await shoot(page, "value-set-history");
  await follow(link(page, "Restore revision 3…"));
  await page.locator("#effect").getByText("21 clusters").first().waitFor();
  await follow(button(page, "Restore"));
  await page.goto("/value-sets");
  await shoot(page, "value-sets");
  assert.equal(await link(page, "tier=shared,team").getAttribute("href"), "/?selector=tier%3dshared%2cteam");
  await Promise.all(ids.map((id) => api("DELETE", `/clusters/${id}`)));
});
