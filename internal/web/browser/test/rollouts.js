// Rollouts, on a console of their own. Its first one has halted.

import assert from "node:assert/strict";
import {
  api, append, button, expectRefusal, field, follow, inspect, link, scenario, sees, shoot, signIn, textOf,
} from "./harness.js";

const address = process.env.TEST_ROLLOUT;
const na = "Node Autoscaler values";
const stage = (page, number) => page.getByRole("group", { name: `Stage ${number}` });

scenario("a halted rollout is steered live and aborted, and a set's edit is rolled out", async (open) => {
  const page = await signIn(await open({ hosts: [address] }), `${address}/rollouts`);
  await shoot(page, "rollouts");
  await follow(link(page, "to-0.8.1"));
  assert.match(await page.locator(".cause").innerText(), /checkout-staging/);
  await inspect(page, "rollout");
  await follow(link(page, "Skip checkout-staging"));
  await follow(button(page, "Skip this cluster"));

  await link(page, "Abort…").focus();
  await api("POST", "/rollouts/1/resume", undefined, address);
  await page.getByRole("row", { name: "search-staging" }).getByText("applying").waitFor();
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
  await follow(button(page, "Abort the rollout"));
  await page.locator("#moved").getByRole("link", { name: "Roll back billing-staging" }).waitFor();
  await shoot(page, "rollout-aborted");

  await follow(link(page, "0.8.1"));
  await follow(link(page, "Roll out in stages"));
  await follow(button(page, "Add a stage"));
  await stage(page, 3).getByLabel("Selector").fill("env=prod");
  await follow(link(page, "value set"));
  await page.goBack();
  assert.equal(await stage(page, 3).getByLabel("Selector").inputValue(), "env=prod");
  assert.equal(await field(page, "Release").inputValue(), "0.8.1");

  await api("PUT", "/value-sets/base", { naValues: "replicas: 3\n" }, address);
  await page.goto(`${address}/value-sets/base`);
  await append(page, na, "logLevel: debug\n");
  await follow(button(page, "Roll out in stages"));
  await stage(page, 1).getByLabel("Selector").fill("env=dev");
  await stage(page, 2).getByLabel("Selector").fill("env=staging");
  await button(page, "Check").click();
  await sees(page, "3 clusters in no stage");
  await inspect(page, "rollout-start");
  await field(page, "Name of the rollout").fill("<b>debug</b>");
  assert.ok(await button(page, "Start the rollout").isDisabled(), "a check outlives its form");
  await page.keyboard.press("Enter");
  await follow(button(page, "Start the rollout"));
  await page.getByRole("heading", { name: "<b>debug</b>" }).waitFor();
  await sees(page, "+logLevel: debug");

  await follow(link(page, "base"));
  await append(page, na, "# Mine.\n");
  expectRefusal(page, 409);
  await button(page, "Save").click();
  await page.getByRole("alert").getByText("is changing value set base").waitFor();
  assert.equal(await textOf(page, "naValues"), "replicas: 3\n# Mine.\n");
  await shoot(page, "value-set-rolling-out");
  await follow(button(page, "Roll out in stages"));
  await follow(button(page, "Back to the editor"));
  assert.equal(await textOf(page, "naValues"), "replicas: 3\n# Mine.\n");
  await api("POST", "/rollouts/2/abort", undefined, address);
  await follow(button(page, "Save"));
});
