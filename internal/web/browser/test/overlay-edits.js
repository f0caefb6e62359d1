import assert from "node:assert/strict";
import { addCluster, api, button, expectRefusal, field, follow, inspect, leaveUnsaved, link, scenario, sees, signIn } from "./harness.js";

const manifestOf = (name, fields) => `kind: NodeOverlay\nmetadata: {name: ${name}}\nspec: {requirements: [], ${fields}}\n`;
const storedIn = async (cluster) => (await api("GET", `${cluster}/node-overlays`)).items.map(({ name }) => name);
const put = (cluster, name, spec) => api("PUT", `${cluster}/node-overlays/${name}`, { spec: { requirements: [], ...spec } });

async function pressIn(page, overlay, verb) {
  await page.locator("summary", { hasText: overlay }).click();
  await follow(button(page, `${verb} ${overlay}`));
}

scenario("a typed overlay is priced, and no button loses it", async (open) => {
  const cluster = await addCluster("drafted");
  await put(cluster, "old", { price: "9" });
  const page = await signIn(await open(), `${cluster}/overlays`);
  const [spec, manifest, price] = ["Spec, as YAML", "Manifest", "The provider's price"].map((label) => field(page, label));
  const draft = '# Half.\nrequirements: []\npriceAdjustment: "-50%"\nweight: 5\n';
  const keepsDraft = async () => assert.deepEqual([await spec.inputValue(), await price.inputValue()], [draft, "2"]);

  await spec.fill(draft);
  await price.fill("2");
  await follow(button(page, "Preview"));
  await sees(page, "1, set by your-draft");
  await sees(page, "NodeOverlay old never has an effect");
  await keepsDraft();

  await field(page, "Name").fill("half");
  await Promise.all([page.waitForEvent("load"), price.press("Enter")]);
  await sees(page, "1, set by half");
  assert.deepEqual(await storedIn(cluster), ["old"]);

  const misplaced = `${manifestOf("devices", "capacity: {example.com/device: 1}")}weight: 10\n`;
  await manifest.fill(misplaced);
  expectRefusal(page, 409, 422);
  await follow(button(page, "Import"));
  await sees(page, "weight is outside spec");
  assert.deepEqual([await manifest.inputValue(), await storedIn(cluster)], [misplaced, ["old"]]);
  await manifest.fill(misplaced.replace("weight: 10\n", ""));
  await follow(button(page, "Import"));
  await sees(page, "Saved.");
  await keepsDraft();

  await pressIn(page, "old", "Edit");
  await sees(page, "The editor holds an overlay that is not saved");
  await pressIn(page, "devices", "Delete");
  await follow(button(page, "Delete the overlay"));
  await keepsDraft();

  // A preview must not pass a colleague's save off as seen.
  await put(cluster, "old", { price: "8" });
  await follow(button(page, "Preview"));
  await follow(button(page, "Save the overlay"));
  await sees(page, "Someone has saved since you opened this page");
  await follow(button(page, "Save the overlay"));
  assert.deepEqual(await storedIn(cluster), ["half", "old"]);
  await sees(page, "NodeOverlay old never has an effect");

  await pressIn(page, "old", "Edit");
  await follow(link(page, "History"));
  await put(cluster, "old", { price: "7" });
  await page.goBack();
  await page.getByRole("heading", { name: "Edit old" }).waitFor();
  await spec.fill('requirements: []\nprice: "6"\n');
  await follow(button(page, "Save the overlay"));
  await sees(page, 'Someone has changed the overlay "old"');
  assert.match(await page.locator(".conflict .diff").innerText(), /-.*price.*8.*\n+\+.*price.*7/);
  await leaveUnsaved(page, () => page.reload());
});

scenario("deleting an overlay asks first, and the last one turns the gate off", async (open) => {
  const cluster = await addCluster("gated");
  await put(cluster, "first", { price: "1" });
  await put(cluster, "second", { capacity: { "example.com/device": 1 } });
  const gate = async () => (await api("POST", `${cluster}/setting/check`, {})).values.na.effective.settings.featureGates.nodeOverlay;
  const page = await signIn(await open(), `${cluster}/overlays`);

  await pressIn(page, "first", "Delete");
  await sees(page, "Delete first?");
  assert.equal(await page.getByText("feature gate").count(), 0);
  await follow(button(page, "Cancel"));
  assert.deepEqual(await storedIn(cluster), ["first", "second"]);
  await pressIn(page, "first", "Delete");
  await follow(button(page, "Delete the overlay"));
  assert.deepEqual([await storedIn(cluster), await gate()], [["second"], true]);

  await pressIn(page, "second", "Delete");
  await sees(page, "feature gate will be turned off");
  await inspect(page, "overlay-delete");
  await follow(button(page, "Delete the overlay"));
  await sees(page, "it will be turned off by the next install");
  assert.deepEqual([await storedIn(cluster), await gate()], [[], false]);
});
