import assert from "node:assert/strict";
import { addCluster, api, button, expectRefusal, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

/** Revision 2 changes one line of revision 1. An overlay, a setting and a pin come later. */
async function addClusterWithHistory(name) {
  const cluster = await addCluster(name, { preRunCommand: "echo one" });
  await api("POST", `${cluster}/setting`, { preRunCommand: "echo two" });
  await api("PUT", `${cluster}/node-overlays/cheap`, { spec: { requirements: [], priceAdjustment: "-10%" } });
  await api("POST", `${cluster}/setting`, { storageClass: "gp3", targetRelease: "0.9.0" });
  return cluster;
}

scenario("a restore shows all that would change, and can take Pre Run alone", async (open) => {
  const cluster = await addClusterWithHistory("restored");
  const page = await signIn(await open(), `${cluster}/history`);
  await page.getByText("Revision 1", { exact: true }).click();
  await follow(link(page, "Restore revision 1…"));
  const removed = (await page.locator(".diff .removed").allInnerTexts()).map((line) => line.trim());
  assert.deepEqual(removed, ["-echo two", "-cheap:", "-  priceAdjustment: -10%", "-  requirements: []", "-gp3", "-0.9.0"]);
  assert.equal((await api("GET", `${cluster}/setting`)).revision, 4, "nothing is restored before it is confirmed");
  await inspect(page, "restore");

  await follow(button(page, "Restore only Pre Run"));
  await sees(page, "Saved.");
  const kept = { storageClass: "gp3", targetRelease: "0.9.0" };
  assert.deepEqual(await api("GET", `${cluster}/setting`), { revision: 5, preRunCommand: "echo one", ...kept });
  assert.equal((await api("GET", `${cluster}/node-overlays`)).items.length, 1);
});

scenario("a restore takes nothing that was not in its diff", async (open) => {
  const cluster = await addClusterWithHistory("overtaken");
  const page = await signIn(await open(), `${cluster}/history/1/restore`);
  await api("POST", `${cluster}/setting`, { imageSource: "registry.example.com" });
  expectRefusal(page, 409);
  await follow(button(page, "Restore everything"));
  await sees(page, "nothing was restored");
  await sees(page, "-registry.example.com");
});

scenario("a double click on Restore is one action, reported truly", async (open) => {
  const cluster = await addClusterWithHistory("twice");
  const restored = { revision: 5, preRunCommand: "echo one" };
  const page = await signIn(await open(), `${cluster}/history/1/restore`);
  await button(page, "Restore everything").dblclick();
  await sees(page, "Saved.");
  assert.deepEqual(await api("GET", `${cluster}/setting`), restored);

  // With no script to hold back the second click, the first has reached the console and its reply is dropped.
  const plain = await signIn(await open({ javaScriptEnabled: false }), `${cluster}/history/4/restore`);
  await plain.request.post(plain.url(), { form: { baseRevision: 5 } });
  await follow(button(plain, "Restore everything"));
  await sees(plain, "Saved.");
  assert.equal((await api("GET", `${cluster}/setting`)).revision, 6);
});
