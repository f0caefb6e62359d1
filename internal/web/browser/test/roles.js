import assert from "node:assert/strict";
import { addCluster, api, button, expectRefusal, field, follow, inspect, link, rewrite, scenario, sees, signIn } from "./harness.js";

scenario("roles: an editor saves values beside a Pre Run that it cannot touch, and a reviewer only checks", async (open) => {
  const kept = { preRunCommand: "\r\necho one\r\necho two\r\n", storageClass: "fast", autoUpgrade: true };
  const cluster = await addCluster("edited-by-role", { preRunCommand: "echo old" });
  await api("POST", `${cluster}/setting`, kept);
  const as = async (role) => signIn(await open(), `${cluster}/settings`, (await api("POST", "/keys", { name: role, role })).key);

  const editor = await as("editor");
  assert.equal(await field(editor, "Pre Run Command").isEditable(), false);
  assert.equal(await field(editor, "Storage class").isEnabled(), false);
  assert.equal(await editor.locator("a[href*='/commands']").count(), 0);
  await inspect(editor, "settings-editor");
  await rewrite(editor, "Node Autoscaler values", "replicas: 3");
  await follow(button(editor, "Save"));
  await sees(editor, "Saved.");
  assert.deepEqual(await api("GET", `${cluster}/setting`), { ...kept, naValues: "replicas: 3", revision: 3 });
  await follow(link(editor, "History"));
  assert.deepEqual(await editor.locator("a[href$='/restore']").allTextContents(), ["Restore revision 2…"]);

  const reviewer = await as("reviewer");
  assert.equal(await button(reviewer, "Save").count(), 0);
  await rewrite(reviewer, "Node Autoscaler values", "replicsa: 3");
  await reviewer.locator("#values-findings").getByText("replicsa").first().waitFor();
  assert.equal(await reviewer.locator("main button").count(), 0);
});

scenario("roles: a team's key is made on the page, and is offered only its own sets", async (open) => {
  await api("PATCH", await addCluster("of-the-crew"), { labels: { crew: "a" } });
  await api("PUT", "/value-sets/every-crew", { selector: "crew", naValues: "replicas: 3" });
  const admin = await signIn(await open(), "/keys");
  await field(admin, "Name").fill("crew a");
  await field(admin, "Role").selectOption("editor");
  await field(admin, "Owner").fill("ada@example.com");
  await field(admin, "Selector").fill("crew=a");
  await follow(button(admin, "Make the key"));
  assert.match(await admin.getByRole("row", { name: "crew a" }).innerText(), /ada@example\.com\s+editor\s+crew=a/);
  await inspect(admin, "keys-team");

  const page = await signIn(await open(), "/value-sets/every-crew", await admin.locator("#new-key").innerText());
  await sees(page, "so you cannot change it");
  assert.equal(await button(page, "Save").or(link(page, "History")).count(), 0);
  await page.goto("/add-value-set");
  assert.equal(await field(page, "Selector").inputValue(), "crew=a");
  assert.equal(await button(page, "Roll out in stages").count(), 0);
  await field(page, "Name").fill("crew-a");
  await field(page, "Selector").fill("crew");
  expectRefusal(page, 403);
  await button(page, "Save").click();
  await page.getByRole("alert").getByText("could match others").waitFor();
  await field(page, "Selector").fill("crew=a");
  await follow(button(page, "Save"));
  await sees(page, "Saved.");
  for (const name of ["crew-a", "every-crew"]) await api("DELETE", `/value-sets/${name}`);
});
