import assert from "node:assert/strict";
import { addCluster, api, button, expectRefusal, follow, scenario, sees } from "./harness.js";
import { reportNodes } from "./nodes.js";

const tick = (page, name) => page.getByRole("checkbox", { name });

scenario("Placement merges into the stored values, and withholds them while the ticks differ", async (open) => {
  const own = "# Ours.\nlogLevel: ${env:LEVEL}\n";
  const cluster = await addCluster("merged", { naValues: own });
  const page = await open();
  await reportNodes(page, cluster);
  await tick(page, "pool=system").check();
  await tick(page, "dedicated=true").check();
  await follow(button(page, "Write the values"));
  await page.locator(".diff .added", { hasText: "pool: system" }).waitFor();
  assert.equal(await page.locator(".diff .removed").count(), 0);
  assert.deepEqual(await page.locator(".findings li").allInnerTexts(), [], "its own values raise no note");

  const parts = [button(page, "Save"), page.locator("#snippet-naValues"), page.locator("#withheld")];
  const offered = () => Promise.all(parts.map((part) => part.isVisible()));
  await tick(page, "dedicated=true").uncheck();
  assert.deepEqual(await offered(), [false, false, true]);
  await tick(page, "dedicated=true").check();
  assert.deepEqual(await offered(), [true, true, false]);

  await api("POST", `${cluster}/setting`, { naValues: `${own}replicas: 1\n` });
  expectRefusal(page, 409);
  await follow(button(page, "Save"));
  await sees(page, "Someone has saved since you opened this page");
  await follow(button(page, "Save"));
  await sees(page, "Saved.");
  const { naValues, preRunCommand } = await api("GET", `${cluster}/setting`);
  assert.ok(naValues.startsWith(`${own}replicas: 1\nnodeSelector:\n  pool: system\ntolerations+:\n`), naValues);
  assert.equal(preRunCommand, undefined);

  const fromFile = 'export CLOUDPILOT_NA_HELM_VALUES="$(cat na.yaml)"';
  await api("POST", `${cluster}/setting`, { naValues: null, preRunCommand: fromFile });
  await page.reload();
  await sees(page, "they override this change");
  await tick(page, "Write them in Pre Run").check();
  await follow(button(page, "Write the values"));
  await sees(page, "comes from a command or a file");
});

scenario("a label alone on a Universal cluster gets a warning, and the grid for the saved values", async (open) => {
  const { clusterID } = await api("POST", "/clusters", { clusterName: "labelled", cloudProvider: "universal", region: "lab", accountID: "ours" });
  const cluster = `/clusters/${clusterID}`;
  await api("POST", `${cluster}/setting`, { preRunCommand: "export CLOUDPILOT_WA_HELM_VALUES='tolerations: [{key: dedicated, operator: Exists}]'" });
  const page = await open();
  await reportNodes(page, cluster);
  const saved = await page.locator(".grid").innerText();

  await tick(page, "pool=system").check();
  await follow(button(page, "Write the values"));
  await sees(page, "The labels do not reach");
  await sees(page, "What fits where, with the saved settings");
  assert.deepEqual([await page.locator(".grid").innerText(), await button(page, "Save").count()], [saved, 0]);
});
