// The cluster autoscaler's page.

import assert from "node:assert/strict";
import { api, button, expectRefusal, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

scenario("autoscaler settings are set, refused, unset and handed to a command", async (open) => {
  const { clusterID } = await api("POST", "/clusters", {
    clusterName: "paris", cloudProvider: "scaleway", region: "fr-par", accountID: "project", providerClusterID: "11111111-2222-4333-8444-555555555555",
  });
  const config = `/clusters/${clusterID}/autoscaler-config`;
  const page = await signIn(await open(), `/clusters/${clusterID}/autoscaler`);
  const save = () => follow(button(page, "Save"));
  await field(page, "Disable scale-down").selectOption("false");
  await field(page, "Expander").selectOption("price");
  await field(page, "Longest termination").fill("0");
  await field(page, "Unneeded time").fill("10");
  expectRefusal(page, 409, 422);
  await save();
  await sees(page, "Unneeded time must be a duration");
  assert.equal(await field(page, "Unneeded time").inputValue(), "10");
  assert.deepEqual(await api("GET", config), { revision: 0 });
  await inspect(page, "autoscaler-refused");

  await field(page, "Unneeded time").fill("10m");
  await field(page, "Expendable priority").fill("1.5");
  await save();
  await sees(page, "Expendable priority is not a number of the right kind");

  // What someone else saves meanwhile is kept.
  await api("PATCH", config, { estimator: "binpacking" });
  await field(page, "Expendable priority").fill("");
  await save();
  await sees(page, "Someone has saved");
  await save();
  await sees(page, "Saved.");
  const kept = { estimator: "binpacking", expander: "price", scaleDownUnneededTime: "10m" };
  assert.deepEqual(await api("GET", config), { ...kept, revision: 2, scaleDownDisabled: false, maxGracefulTerminationSec: 0 });

  await field(page, "Disable scale-down").selectOption("");
  await field(page, "Longest termination").fill("");
  await save();
  assert.deepEqual(await api("GET", config), { ...kept, revision: 3 });

  await follow(link(page, "Get the command"));
  assert.equal(await link(page, "Send autoscaler settings").getAttribute("aria-current"), "page");
  assert.match(await page.locator("#command").textContent(), /Sends the cluster autoscaler's settings to Scaleway/);
});
