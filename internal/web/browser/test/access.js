import assert from "node:assert/strict";
import { addCluster, api, button, expectRefusal, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

const linksOf = (page, navigation) => page.getByRole("navigation", { name: navigation, exact: true }).getByRole("link").allInnerTexts();

scenario("a viewer is shown no shell, and nothing to change", async (open) => {
  const cluster = await addCluster("watched", { preRunCommand: "export TOKEN=hunter2", postRunCommand: "echo hunter2", storageClass: "fast" });
  const { key } = await api("POST", "/keys", { name: "dashboard", role: "viewer" });
  const page = await signIn(await open(), `${cluster}/settings`, key);
  assert.deepEqual(await linksOf(page, "Console"), ["Clusters", "Value sets", "Rollouts", "Proposals", "Runs", "Releases", "API"]);
  assert.deepEqual(await linksOf(page, "Cluster"), ["Overview", "Settings", "Overlays", "Cluster autoscaler", "History"]);
  assert.equal(await field(page, "Storage class").inputValue(), "fast");
  assert.equal(await page.locator("main :is(input:not([type=hidden]), select, button):enabled").count(), 0);
  assert.doesNotMatch(await page.content(), /hunter2/);
  await inspect(page, "settings-viewer");

  await follow(link(page, "History"));
  assert.doesNotMatch(await page.content(), /hunter2/);

  expectRefusal(page, 403);
  assert.equal((await page.goto(`${cluster}/commands`)).status(), 403);
  await inspect(page, "forbidden");
});

scenario("single sign-on leads to the page that was asked for, with the group's role", async (open) => {
  const page = await open({ hosts: [process.env.TEST_ISSUER] });
  await page.goto("/releases");
  await inspect(page, "sign-in-oidc");
  // Another tab's sign-in has begun, and waits at the provider.
  const begun = await page.request.get("/sign-in/oidc?next=/runs", { maxRedirects: 0 });
  await follow(link(page, "Sign in with single sign-on"));
  assert.equal(new URL(page.url()).pathname, "/releases");
  assert.match(await page.getByRole("banner").innerText(), /robin@example\.com\s+operator/);
  assert.equal(await page.evaluate(() => document.cookie), "");
  await page.goto(begun.headers().location);
  assert.equal(new URL(page.url()).pathname, "/runs");

  await follow(button(page, "Sign out"));
  await page.goto("/releases");
  await sees(page, "Sign in with single sign-on");
});
