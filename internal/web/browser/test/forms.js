// What every form gains from the script: Back, a console that is away, double clicks, banners and errors.

import assert from "node:assert/strict";
import { addCluster, api, append, button, expectRefusal, field, follow, inspect, leaveUnsaved, link, preRunOf, rewrite, scenario, sees, signIn } from "./harness.js";
import { startProxy } from "./proxy.js";

const stored = (cluster) => api("GET", `${cluster}/setting`);
const commandOf = (page, name = "Command") => page.getByRole("region", { name, exact: true });

/** Checks that an error has the focus, and that nothing need be scrolled to read its start. */
async function seesError(page, text) {
  const error = page.getByRole("alert").filter({ hasText: text });
  await error.waitFor();
  const state = await error.evaluate((shown) => {
    const { left, top } = shown.getBoundingClientRect();
    return { focused: shown === document.activeElement, inView: shown.contains(document.elementFromPoint(left + 20, top + 20)) };
  });
  assert.deepEqual(state, { focused: true, inView: true });
}

scenario("Save after Back is in conflict with what a colleague saved meanwhile", async (open) => {
  const cluster = await addCluster("returned");
  const page = await signIn(await open(), `${cluster}/settings`);
  await follow(link(page, "Values"));
  await api("POST", `${cluster}/setting`, { enableNodeAgent: false, autoUpgrade: true, storageClass: "theirs" });
  await api("PATCH", cluster, { identity: "their-role" });
  const theirs = await stored(cluster);
  await page.goBack();
  await sees(page, "there is a newer revision");
  expectRefusal(page, 409);
  await follow(button(page, "Save"));
  await seesError(page, "saved first");
  await follow(button(page, "Save"));
  assert.deepEqual(await stored(cluster), theirs);
  assert.equal(await field(page, "Cloud identity").inputValue(), "their-role");

  for (const [tab, label, typed, save] of [
    ["autoscaler", "Unneeded time", "5m", "Save"],
    ["overlays", "Manifest", 'kind: NodeOverlay\nmetadata: {name: flat}\nspec: {requirements: [], price: "5"}', "Import"],
  ]) {
    await page.goto(`${cluster}/${tab}`);
    await field(page, label).fill(typed);
    const leave = () => follow(link(page, "History"));
    await (tab === "overlays" ? leaveUnsaved(page, leave) : leave());
    await api("POST", `${cluster}/setting`, { storageClass: tab });
    await page.goBack();
    await follow(button(page, save));
    await seesError(page, "Someone has saved");
    assert.equal(await field(page, label).inputValue(), typed);
  }

  await leaveUnsaved(page, () => follow(button(page, "Sign out")));
  assert.equal(await page.evaluate(() => sessionStorage.length), 0, "drafts end with the login");
});

scenario("Back to a form that was refused has what was typed", async (open) => {
  const page = await signIn(await open(), `${await addCluster("retyped")}/overlays`);
  await field(page, "Manifest").fill("kind: Other");
  expectRefusal(page, 400, 422);
  await follow(button(page, "Import"));
  await field(page, "Manifest").fill("kind: NodeOverlay");
  await leaveUnsaved(page, () => follow(link(page, "History")));
  await page.goBack();
  assert.equal(await field(page, "Manifest").inputValue(), "kind: NodeOverlay");
  await field(page, "Manifest").clear();
});

scenario("Back shows what is stored, with JavaScript off", async (open) => {
  const cluster = await addCluster("returned-plain");
  const page = await signIn(await open({ javaScriptEnabled: false }), `${cluster}/settings`);
  await follow(link(page, "History"));
  await api("POST", `${cluster}/setting`, { enableNodeAgent: false, autoUpgrade: true });
  await page.goBack();
  await follow(button(page, "Save"));
  await sees(page, "no new revision");

  await follow(link(page, "Overlays"));
  await field(page, "Manifest").fill("kind: NodeOverlay");
  await follow(link(page, "History"));
  await page.goBack();
  assert.equal(await field(page, "Manifest").inputValue(), "", "it would be sent with a revision that was not seen");
});

scenario("a console that is away loses no text", async (open) => {
  const cluster = await addCluster("away", { preRunCommand: "# Before.\n" });
  const proxy = await startProxy();
  const page = await signIn(await open({ hosts: [proxy.url] }), `${proxy.url}${cluster}/settings`);
  expectRefusal(page, 502, "net::ERR_");
  await append(page, "Pre Run", "# Typed.\n");
  await proxy.stop();
  await button(page, "Save").click();
  await seesError(page, "Not sent. The console is not answering.");

  await proxy.start();
  proxy.fails = () => true;
  await button(page, "Save").click();
  await seesError(page, "HTTP 502");
  await inspect(page, "settings-unsent");

  // The console goes away between the probe and the form.
  proxy.fails = () => false;
  proxy.drops = (request) => request.headers["sec-fetch-mode"] === "navigate";
  await follow(button(page, "Save"));
  proxy.drops = () => false;
  await page.goBack();
  assert.equal(await preRunOf(page), "# Before.\n# Typed.\n");
  await sees(page, "# Typed.");
  await field(page, "Cloud identity").fill("typed-role");
  await follow(button(page, "Save"));
  assert.equal((await stored(cluster)).preRunCommand, "# Before.\n# Typed.\n");

  // Once it is saved, Back starts from what is stored, so the edit can be undone.
  await page.goBack();
  await rewrite(page, "Pre Run", "# Before.\n");
  await field(page, "Cloud identity").clear();
  await follow(button(page, "Save"));
  assert.equal((await stored(cluster)).preRunCommand, "# Before.\n");
  assert.equal(await field(page, "Cloud identity").inputValue(), "");

  await follow(link(page, "Cluster autoscaler"));
  await field(page, "Unneeded time").fill("5m");
  proxy.fails = () => true;
  await button(page, "Save").click();
  await seesError(page, "Not sent.");
  proxy.fails = () => false;
  await follow(button(page, "Save"));
  assert.equal((await api("GET", `${cluster}/autoscaler-config`)).scaleDownUnneededTime, "5m");
});

scenario("a form is sent once however often it is pressed, and again after Stop", async (open) => {
  const cluster = await addCluster("hasty");
  const page = await signIn(await open(), `${cluster}/unbind`);
  // Each submit that is let through is counted, and stopped before it leaves.
  const sent = await button(page, "Unbind").evaluate(async (unbind) => {
    let count = 0;
    addEventListener("submit", (event) => (count += event.defaultPrevented ? 0 : 1));
    const started = new Promise((resolve) => navigation.addEventListener("navigate", () => setTimeout(resolve)));
    unbind.click();
    unbind.click();
    await started;
    stop();
    return count;
  });
  assert.equal(sent, 1);
  await follow(button(page, "Unbind"));

  const saves = [];
  page.on("request", (request) => request.isNavigationRequest() && request.method() === "POST" && saves.push(request));
  await field(page, "Storage class").fill("fast");
  await Promise.all([page.waitForEvent("load"), button(page, "Save").evaluate((save) => [save.click(), save.click()])]);
  assert.equal(saves.length, 1);
});

scenario("typing after a save removes the banner", async (open) => {
  const cluster = await addCluster("bannered", { preRunCommand: "# Before.\n" });
  const page = await signIn(await open(), "/");
  for (const [address, type] of [
    ["autoscaler?saved=yes", () => field(page, "Unneeded time").fill("5m")],
    ["overlays?saved=yes", () => field(page, "Name").fill("spot").then(() => field(page, "Name").clear())],
    ["settings?saved=nothing", () => field(page, "Storage class").fill("fast").then(() => field(page, "Storage class").clear())],
    ["settings?saved=yes", () => append(page, "Pre Run", "# More.")],
  ]) {
    await page.goto(`${cluster}/${address}`);
    const banner = page.getByText(/^Saved\.|no new revision/);
    await banner.first().waitFor();
    await type();
    assert.equal(await banner.count(), 0, address);
  }
  await follow(button(page, "Save"));
});

scenario("a text is not called free of problems before it has been checked", async (open) => {
  const page = await signIn(await open(), `${await addCluster("unchecked", { preRunCommand: "# Before.\n" })}/settings`);
  await sees(page, "No problems found.");
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route("**/check", (route) => released.then(() => route.continue()));
  await append(page, "Pre Run", "# More.");
  await sees(page, "Checking…");
  assert.equal(await page.getByText("No problems found.").count(), 0);
  release();
  await sees(page, "No problems found.");
  await page.unrouteAll({ behavior: "wait" });
  await follow(button(page, "Save"));
});

scenario("the text to copy agrees with its form, or is withheld", async (open) => {
  const page = await signIn(await open(), `${await addCluster("chooser")}/commands`);
  await follow(link(page, "Install Workload Autoscaler"));
  await field(page, "NodeAgent").selectOption("Off");
  await button(page, "Copy").waitFor({ state: "hidden" });
  await follow(button(page, "Update the command"));
  assert.match(await commandOf(page).innerText(), /ENABLE_NODE_AGENT='?false/);
  await page.goBack();
  assert.equal(await field(page, "NodeAgent").inputValue(), "");
  assert.doesNotMatch(await commandOf(page).innerText(), /ENABLE_NODE_AGENT='?false/);

  // Where the browser may put choices back, as on Placement, they are compared too.
  const address = page.url();
  await page.route(address, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.text()).replace('autocomplete="off" data-shapes', "data-shapes") });
  });
  await page.reload();
  await field(page, "NodeAgent").selectOption("Off");
  await follow(button(page, "Update the command"));
  await page.goBack();
  await page.unroute(address);
  await sees(page, "Update the command to get one with these choices.");
  assert.equal(await commandOf(page).isVisible(), false);
  await field(page, "NodeAgent").selectOption("");
  await commandOf(page).waitFor();

  await field(page, "NodeAgent").selectOption("Off");
  await follow(button(page, "Update the command"));
  await follow(link(page, "Plan"));
  await sees(page, "Plan: Install Workload Autoscaler");
  assert.match(await commandOf(page).innerText(), /ENABLE_NODE_AGENT='?false/);

  await page.goto("/add-cluster?provider=aws&connect=first");
  await field(page, "Cluster name").fill("second");
  await sees(page, "Get the connect command again");
  assert.equal(await commandOf(page, "Connect command").isVisible(), false);
  await follow(button(page, "Get the connect command"));
  assert.match(await commandOf(page, "Connect command").innerText(), /CLUSTER_NAME='?second/);
});

scenario("an error is in view, though its form is far from it", async (open) => {
  const cluster = await addCluster("scrolled");
  const page = await signIn(await open(), `${cluster}/overlays`);
  await page.setViewportSize({ width: 360, height: 400 });
  expectRefusal(page, 422);
  await field(page, "The provider's price").fill("cheap");
  await follow(button(page, "Preview"));
  await seesError(page, "price must be a number");

  await page.goto(`${cluster}/settings`);
  await field(page, "Cloud identity").fill("a".repeat(3000));
  await follow(button(page, "Save"));
  await seesError(page, "Not saved. Cloud identity may have");
  await field(page, "Cloud identity").clear();
  await follow(button(page, "Save"));
  await page.setViewportSize({ width: 1200, height: 800 });
});
