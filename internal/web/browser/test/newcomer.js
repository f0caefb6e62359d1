// From an empty console to a running autoscaler, on a real control plane.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { promisify } from "node:util";
import { adminKey, append, button, field, follow, inspect, link, scenario, sees, shoot, textOf } from "./harness.js";

const terminal = Object.fromEntries(JSON.parse(process.env.TEST_TERMINAL).map((entry) => entry.split(/=(.*)/s, 2)));

const misplaced = `# Keep the autoscaler on the platform pool.
tolerations+:
  - {key: example.com/dedicated, operator: Exists}
controller:
  nodeSelector:
    example.com/pool: platform # never on Spot`;

scenario("a newcomer goes from signing in to a run that succeeds", async (open) => {
  const page = await open();
  await page.goto("/");
  await inspect(page, "sign-in");
  await field(page, "API key").fill(adminKey);
  await follow(button(page, "Sign in"));
  await sees(page, "Connect your first cluster");
  await inspect(page, "clusters-empty");

  await addByHand(page);
  await writeAndMend(page);
  await runAndWatch(page);
  await place(page);

  await follow(link(page, "Values"));
  await follow(link(page, "Hide the chart's defaults"));
  assert.match(await page.getByRole("row", { name: "example.com/pool" }).innerText(), /platform\s+cluster/);
  await inspect(page, "values");

  await follow(link(page, "Overview"));
  await sees(page, "All is well");
  await link(page, "team=shop").waitFor();
  await inspect(page, "overview-well");

  await follow(link(page, "History"));
  await inspect(page, "history");

  await follow(link(page, "Clusters"));
  await sees(page, "succeeded");
  await inspect(page, "clusters");

  await follow(link(page, "shop-production"));
  await follow(link(page, "Settings"));
  await follow(link(page, "Unbind…"));
  await inspect(page, "unbind");
  await follow(button(page, "Unbind"));
  await sees(page, "No Kubernetes cluster yet");
});

async function addByHand(page) {
  await follow(link(page, "Add a cluster"));
  await field(page, "Cloud provider").selectOption("AWS");
  await field(page, "Name").fill("shop-production");
  await field(page, "Region").fill("region-1");
  await field(page, "Account").fill("012345678901");
  await field(page, "Labels").fill("env=prod, team=shop");
  await follow(button(page, "Preview"));
  await sees(page, "None is gained or lost.");
  await shoot(page, "add-cluster-preview");
  await follow(button(page, "Add the cluster"));
  await inspect(page, "settings-empty");
}

async function writeAndMend(page) {
  const [pasted, typed] = misplaced.split(/(?=controller:)/);
  await append(page, "Node Autoscaler values", pasted);
  // Enter keeps the indentation of the line before.
  await page.keyboard.type(typed.replace("\n    ", "\n  "));
  const note = page.locator(".inline-finding.warning");
  assert.equal(await note.evaluate((shown) => shown.previousElementSibling.textContent), "  nodeSelector:");
  await inspect(page, "settings-finding");

  await note.getByText("Change to nodeSelector").click();
  await sees(page, "No problems found.");
  assert.equal(await note.count(), 0);
  const moved = misplaced.replace("controller:\n  nodeSelector:\n  ", "nodeSelector:\n");
  assert.equal(await textOf(page, "naValues"), moved);

  // Post Run waits at a named pipe, so the run cannot end before its steps have been seen.
  await page.getByText("Advanced Options").click();
  await append(page, "Post Run", 'cat "$HOME/gate"');
  await follow(button(page, "Save"));
  await sees(page, "No running pod has changed.");
}

async function runAndWatch(page) {
  await follow(page.getByRole("status").getByRole("link"));
  await sees(page, "Nothing has run yet.");
  await button(page, "Copy").click();
  await sees(page, "Copied");
  const command = await page.evaluate(() => navigator.clipboard.readText());

  const run = promisify(execFile)("bash", ["-c", command], { env: terminal, cwd: terminal.HOME });
  const latest = page.locator("#latest-run");
  const watch = async () => {
    try {
      await latest.locator("li.running", { hasText: "Post Run" }).waitFor();
      assert.ok((await latest.locator("li.succeeded").count()) > 1);
    } catch (error) {
      run.child.kill();
      throw error;
    }
    await writeFile(process.env.TEST_GATE, "");
  };
  await Promise.all([run, watch()]);
  await latest.locator(".tag.succeeded").waitFor();
  await page.locator(".component-status dd").first().filter({ hasNotText: "Not installed" }).waitFor();
  await inspect(page, "commands");
  await follow(link(page, "Plan"));
  await sees(page, "Plan: Install Node Autoscaler");
}

async function place(page) {
  await follow(link(page, "Placement"));
  await page.getByRole("checkbox", { name: "example.com/pool=platform" }).check();
  await page.getByRole("checkbox", { name: "example.com/dedicated" }).check();
  await follow(button(page, "Write the values"));
  const snippet = await page.getByRole("region", { name: "For Workload Autoscaler values" }).innerText();
  for (const part of ["tolerations+:", "certGenerator:", "victoriaMetrics:"]) assert.ok(snippet.includes(part), part);
  await sees(page, "Does not fit");
  await inspect(page, "placement");
}
