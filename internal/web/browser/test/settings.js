import assert from "node:assert/strict";
import { addCluster, adminKey, api, append, button, editor, expectRefusal, field, follow, inspect, preRunOf, rewrite, scenario, sees, signIn } from "./harness.js";

const stored = (cluster) => api("GET", `${cluster}/setting`);

scenario("the second of two editors sees both versions, and loses nothing", async (open) => {
  const cluster = await addCluster("shared", { preRunCommand: "# Both start here.\n" });
  const colleague = await api("POST", "/keys", { name: "night shift", role: "operator" });
  const first = await signIn(await open(), `${cluster}/settings`, colleague.key);
  const second = await signIn(await open(), `${cluster}/settings`);
  await rewrite(first, "Pre Run", "export FIRST=1\n# Both start here.\n");
  await field(first, "Storage class").fill("fast");
  await append(second, "Pre Run", "export SECOND=2");
  await follow(button(first, "Save"));

  expectRefusal(second, 409);
  await follow(button(second, "Save"));
  await sees(second, "night shift saved first");
  const [theirs, yours] = await second.locator(".diff").allInnerTexts();
  assert.match(theirs, /FIRST=1/);
  assert.match(yours, /SECOND=2/);
  assert.match((await stored(cluster)).preRunCommand, /FIRST=1/);
  await inspect(second, "settings-conflict");

  await follow(button(second, "Save"));
  const { preRunCommand, storageClass } = await stored(cluster);
  assert.deepEqual([preRunCommand, storageClass], ["export FIRST=1\n# Both start here.\nexport SECOND=2", "fast"]);

  // Both change the last line.
  await api("POST", `${cluster}/setting`, { preRunCommand: preRunCommand.replace("SECOND=2", "SECOND=3") });
  await append(second, "Pre Run", "2");
  await follow(button(second, "Save"));
  await sees(second, "You both changed the same lines of Pre Run.");
  await second.locator(".inline-finding.error", { hasText: "two versions" }).waitFor();
  assert.match(await preRunOf(second), /SECOND=3\n======= yours\nexport SECOND=22\n/);
  await inspect(second, "settings-overlap");
  await rewrite(second, "Pre Run", "export SECOND=32");
  await follow(button(second, "Save"));
  assert.equal((await stored(cluster)).preRunCommand, "export SECOND=32");
});

scenario("values that are refused can be saved anyway", async (open) => {
  const cluster = await addCluster("forced");
  const page = await signIn(await open(), `${cluster}/settings`);
  const text = "export CLOUDPILOT_NA_HELM_VALUES='\nnodeSelector:\n  dedicated: true\n'";
  await page.getByText("Advanced Options").click();
  await append(page, "Pre Run", text);
  expectRefusal(page, 422);
  await follow(button(page, "Save"));
  await sees(page, "Not saved. Pre Run, line 3:");
  await page.locator(".inline-finding.error").first().waitFor();
  assert.equal(await preRunOf(page), text);
  await inspect(page, "settings-refused");

  await follow(button(page, "Save anyway"));
  assert.equal((await stored(cluster)).preRunCommand, text);
});

scenario("a login that has ended loses no text", async (open) => {
  const cluster = await addCluster("interrupted", { preRunCommand: "# Before.\n" });
  const { id, key } = await api("POST", "/keys", { name: "short-lived", role: "operator" });
  const page = await signIn(await open(), `${cluster}/settings`, key);
  expectRefusal(page, 401);
  await api("DELETE", `/keys/${id}`);
  await append(page, "Pre Run", "\n# After.\n");
  await sees(page, "Your login has ended");
  await follow(button(page, "Save"));
  await page.reload();
  await sees(page, "# After.");
  await inspect(page, "sign-in-again");

  await field(page, "API key").fill(adminKey);
  await follow(button(page, "Send it again"));
  assert.equal((await stored(cluster)).preRunCommand, "# Before.\n\n# After.\n");
});

scenario("saving with no edit keeps every byte, and makes no revision", async (open) => {
  const cluster = await addCluster("untouched");
  const page = await signIn(await open(), "/");
  for (const text of ["a=1\nb=2\n", "c=1\r\nd=2\r\n", "\ne=1\n", "f=1"]) {
    await api("POST", `${cluster}/setting`, { preRunCommand: text, postRunCommand: text });
    const before = [await stored(cluster), await api("GET", `${cluster}/setting/revisions`)];
    await page.goto(`${cluster}/settings`);
    await editor(page, "Pre Run").waitFor();
    await follow(button(page, "Save"));
    await sees(page, "no new revision");
    assert.deepEqual([await stored(cluster), await api("GET", `${cluster}/setting/revisions`)], before, JSON.stringify(text));
  }
});

scenario("fixing and saving work with JavaScript off", async (open) => {
  const cluster = await addCluster("scriptless");
  const page = await signIn(await open({ javaScriptEnabled: false }), `${cluster}/settings`);
  const text = "\nexport CLOUDPILOT_WA_HELM_VALUES='\nnodeAgent:\n  enabled: false # for now\n'\n";
  await page.getByText("Advanced Options").click();
  await field(page, "Pre Run Command").fill(text);
  await follow(button(page, "Save"));
  assert.equal((await stored(cluster)).preRunCommand, text);

  await follow(button(page, "Change to nodeAgent.enable"));
  await follow(button(page, "Save"));
  assert.equal((await stored(cluster)).preRunCommand, text.replace("enabled", "enable"));

  const exportOf = (values) => `export CLOUDPILOT_NA_HELM_VALUES='${values}'\n`;
  await field(page, "Pre Run Command").fill(exportOf("logLevel: debug") + exportOf("replicas: 3"));
  await follow(button(page, "Save"));
  await follow(button(page, "Merge into the later export"));
  assert.equal(await preRunOf(page), exportOf("logLevel: debug\nreplicas: 3"));
});

scenario("the keyboard alone reaches the editors, leaves them, and saves", async (open) => {
  const cluster = await addCluster("keyboard");
  const page = await signIn(await open(), `${cluster}/settings`);
  const isFocused = (control) => control.evaluate((element) => element === document.activeElement);
  const tabTo = async (control) => {
    for (let presses = 0; !(await isFocused(control)); presses++) {
      assert.ok(presses < 50, `Tab does not reach ${control}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(page.locator("summary", { hasText: "Advanced Options" }));
  await page.keyboard.press("Enter");
  await tabTo(editor(page, "Pre Run"));
  await page.keyboard.type("a=1\nb=2");
  await page.keyboard.press("Tab");
  assert.equal(await isFocused(editor(page, "Pre Run")), false);
  await tabTo(button(page, "Save"));
  await page.keyboard.press("Enter");
  await sees(page, "No running pod has changed.");
  assert.equal((await stored(cluster)).preRunCommand, "a=1\nb=2");
});
