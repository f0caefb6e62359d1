import assert from "node:assert/strict";
import { addCluster, api, button, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

const keysNamed = async (name) => (await api("GET", "/keys?limit=500")).items.filter((key) => key.name === name);
const secretOn = (page) => page.locator("#new-key").innerText();
const rowOf = (page, name) => page.getByRole("row").filter({ has: page.getByRole("rowheader", { name, exact: true }) });

scenario("a reload after making a key makes no second one", async (open) => {
  const page = await signIn(await open(), "/keys");
  await field(page, "Name").fill("reloaded");
  await follow(button(page, "Make the key"));
  await secretOn(page);
  // This is how a page is put away for Back, which the test's browser has turned off.
  await page.evaluate(() => dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true })));
  assert.equal(await page.locator("#new-key").count(), 0);

  await page.reload();

  assert.equal(await rowOf(page, "reloaded").count(), 1);
  assert.equal((await keysNamed("reloaded")).length, 1);
});

scenario("a reload without JavaScript sends the form again, and shows the same key", async (open) => {
  const page = await signIn(await open({ javaScriptEnabled: false }), "/keys");
  await field(page, "Name").fill("sent again");
  await follow(button(page, "Make the key"));
  const secret = await secretOn(page);

  await page.reload();

  await sees(page, "The form was sent twice, and made this one key.");
  assert.equal(await secretOn(page), secret);
  assert.equal((await keysNamed("sent again")).length, 1);
});

scenario("a double click without JavaScript makes one key, and shows it", async (open) => {
  const page = await signIn(await open({ javaScriptEnabled: false }), "/keys");
  await field(page, "Name").fill("clicked twice");
  // The console gets the first click, and the browser never shows its reply.
  await page.route("/keys", async (route) => {
    await route.fetch();
    await route.fulfill({ status: 204 });
  }, { times: 1 });
  const firstReply = page.waitForResponse((response) => response.status() === 204);
  await button(page, "Make the key").click();
  await firstReply;

  await follow(button(page, "Make the key"));

  await sees(page, "The form was sent twice");
  assert.equal((await keysNamed("clicked twice")).length, 1);
  assert.match(await rowOf(page, "clicked twice").innerText(), /No use recorded/);
  await signIn(await open(), "/", await secretOn(page));
  await page.goto("/keys");
  assert.doesNotMatch(await rowOf(page, "clicked twice").innerText(), /No use recorded/);
});

scenario("the audit log shows and takes a cluster's name, also once it is deleted", async (open) => {
  await api("DELETE", await addCluster("retired"));
  const page = await signIn(await open(), "/audit");
  await link(page, "retired").first().waitFor();
  const place = { cloudProvider: "aws", region: "eu-west-1", accountID: "012345678901" };
  await api("POST", "/clusters", { clusterName: "retired", ...place });

  await field(page, "Cluster").fill("retired");
  await follow(button(page, "Filter"));
  await sees(page, "Several clusters have had that name");
  await follow(page.getByRole("listitem").filter({ hasText: "deleted" }).getByRole("link"));

  await sees(page, "Only the events of retired deleted");
  assert.deepEqual(await page.locator("tbody code").allInnerTexts(), ["cluster.delete", "cluster.add"]);
  await inspect(page, "audit-of-a-cluster");
});

scenario("a key is limited by a cluster's name, and shows it with its expiry", async (open) => {
  const cluster = await addCluster("keyed");
  const page = await signIn(await open(), "/keys");
  await field(page, "Name").fill("limited");
  await field(page, "Cluster").fill("keyed");
  await field(page, "Last day").fill("2999-01-31");

  await follow(button(page, "Make the key"));

  assert.match(await rowOf(page, "limited").innerText(), /viewer\s+keyed\s+1 Feb 2999/);
  assert.equal(`/clusters/${(await keysNamed("limited"))[0].clusterID}`, cluster);
});
