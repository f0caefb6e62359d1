import assert from "node:assert/strict";
import { addCluster, api, button, expectRefusal, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

scenario("overlays are added, refused, imported, previewed, edited and deleted", async (open) => {
  const cluster = await addCluster("priced");
  const stored = async () => (await api("GET", `${cluster}/node-overlays`)).items.map(({ name, spec }) => `${name} ${spec.weight}`);
  const page = await signIn(await open(), `${cluster}/overlays`);
  const spec = field(page, "Spec, as YAML");
  const example = await spec.inputValue();

  const unsigned = `# No sign.\n${example.replace("-10%", "10%")}`;
  await field(page, "Name").fill("spot");
  await spec.fill(unsigned);
  expectRefusal(page, 422);
  await follow(button(page, "Save the overlay"));
  await sees(page, "must start with + or -");
  assert.deepEqual([await field(page, "Name").inputValue(), await spec.inputValue(), await stored()], ["spot", unsigned, []]);
  await spec.fill(example);
  await follow(button(page, "Save the overlay"));

  await field(page, "Manifest").fill('kind: NodeOverlay\nmetadata: {name: flat}\nspec: {requirements: [], price: "5", weight: 10}');
  await follow(button(page, "Import"));
  await sees(page, "Karpenter would then drop flat whole");

  await field(page, "Its labels, one key=value a line").fill("team=a\nkarpenter.sh/capacity-type=spot");
  await field(page, "The provider's price").fill("2");
  await follow(button(page, "Preview"));
  await sees(page, "1.8, set by spot");
  await page.locator("summary", { hasText: "flat" }).click();
  await inspect(page, "overlays");

  await follow(button(page, "Edit flat"));
  await spec.fill((await spec.inputValue()).replace("weight: 10", "weight: 20"));
  await follow(button(page, "Save the overlay"));
  assert.deepEqual(await stored(), ["flat 20", "spot 10"]);
  assert.equal(await page.getByText("would then drop").count(), 0);
  const exported = await page.request.get(await link(page, "Export as YAML").getAttribute("href"));
  assert.match(await exported.text(), /name: flat\n[^]*name: spot\n/);

  await page.locator("summary", { hasText: "flat" }).click();
  await follow(button(page, "Delete flat"));
  await follow(button(page, "Delete the overlay"));
  assert.deepEqual(await stored(), ["spot 10"]);
});
