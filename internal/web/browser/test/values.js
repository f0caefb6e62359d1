// The editors of stored values.

import assert from "node:assert/strict";
import {
  addCluster, api, append, button, editor, expectRefusal, field, follow, leaveUnsaved, link, rewrite, scenario, sees,
  signIn, textOf,
} from "./harness.js";

const na = "Node Autoscaler values";
const stored = (cluster) => api("GET", `${cluster}/setting`);

scenario("a finding leads to its place and is fixed there, and Back keeps the values", async (open) => {
  const preRunCommand = "export CLOUDPILOT_NA_HELM_VALUES='replcas: 2'";
  const cluster = await addCluster("valued", { preRunCommand });
  const page = await signIn(await open(), `${cluster}/settings`);
  await append(page, na, "# Ours.\ncontroller:\n  logLevel: debug\n");
  await link(page, `${na}, line 3:`).press("Enter");
  await page.keyboard.type("@");
  assert.equal(await textOf(page, "naValues"), "# Ours.\ncontroller:\n  @logLevel: debug\n");
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Tab");
  assert.equal(await editor(page, na).locator(".code-key").first().innerText(), "controller");

  await button(page, "Change to logLevel").and(page.locator(":enabled")).press("Enter");
  await page.locator("#values-findings li").waitFor({ state: "detached" });
  assert.equal(await page.getByText("No problems found.").count(), 0, "Pre Run still has one");
  await editor(page, "Pre Run").getByText("Change to replicas").click();
  await sees(page, "No problems found.");

  await leaveUnsaved(page, () => follow(link(page, "History")));
  await page.goBack();
  await editor(page, na).getByText("# Ours.").waitFor();
  await follow(button(page, "Save"));
  const naValues = "# Ours.\nlogLevel: debug\n";
  const fixed = preRunCommand.replace("replcas", "replicas");
  assert.deepEqual(await stored(cluster), { revision: 2, naValues, preRunCommand: fixed });
});

scenario("two edits of the values are merged, with JavaScript or without", async (open) => {
  const cluster = await addCluster("co-valued", { naValues: "replicas: 2\r\nlogLevel: info\r\n" });
  const plain = await signIn(await open({ javaScriptEnabled: false }), `${cluster}/settings`);
  const page = await signIn(await open(), `${cluster}/settings`);
  await field(plain, na).fill("replicas: 3\nlogLevel: info\n");
  await follow(button(plain, "Save"));

  await rewrite(page, na, "replicas: 4\nlogLevel: info\n");
  expectRefusal(page, 409);
  await follow(button(page, "Save"));
  await sees(page, `You both changed the same lines of ${na}.`);
  await editor(page, na).locator(".inline-finding.error", { hasText: "two versions" }).waitFor();
  await rewrite(page, na, "replicas: 4\nlogLevel: info\n");
  await follow(button(page, "Save"));

  await field(plain, na).fill("replicas: 3\nlogLevel: debug\n");
  expectRefusal(plain, 409);
  await follow(button(plain, "Save"));
  await follow(button(plain, "Save"));
  assert.equal((await stored(cluster)).naValues, "replicas: 4\nlogLevel: debug\n");
});
