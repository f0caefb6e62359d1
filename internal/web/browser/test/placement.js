import assert from "node:assert/strict";
import { addCluster, api, button, consoleURL, expectRefusal, follow, link, scenario, sees, signIn } from "./harness.js";

/** Reports three tainted system nodes and one for apps, as a plan's runner would. */
async function reportNodes(page, cluster) {
  await signIn(page, `${cluster}/commands?kind=install-wa&plan=true`);
  const command = await page.getByRole("region", { name: "Command", exact: true }).innerText();
  const variables = Object.fromEntries([...command.matchAll(/^export (\w+)='?([^'\n]*)/gm)].map(([, name, value]) => [name, value]));
  const post = async (route, token, body) => {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const response = await fetch(`${consoleURL}/api/v1/installer/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
    const reply = await response.json();
    assert.equal(response.status, 200, reply.message);
    return reply.data ?? reply;
  };
  const { credential } = await post("start", variables.CLOUDPILOT_TOKEN, { version: 2, variables });
  const labels = [["kubernetes.io/os", "linux"], ["pool", "system"], ["pool", "apps"]];
  const nodes = ["system-1", "system-2", "system-3", "apps-1"].map((name) => {
    const own = labels.push(["kubernetes.io/hostname", name], ["topology.kubernetes.io/zone", name]);
    const taints = name === "apps-1" ? [] : [{ key: "dedicated", value: "true", effect: "NoSchedule" }];
    return { name, taints, labels: [0, taints.length ? 1 : 2, own - 2, own - 1] };
  });
  await post("nodes", credential, { kubeSystemUID: crypto.randomUUID(), nodes: { labels, nodes } });
  await follow(link(page, "Placement"));
}

const tick = (page, name) => page.getByRole("checkbox", { name });
const storedPreRun = async (cluster) => (await api("GET", `${cluster}/setting`)).preRunCommand;

scenario("Placement merges into the saved values, and withholds them while the ticks differ", async (open) => {
  const own = "export CLOUDPILOT_NA_HELM_VALUES='\n# Ours.\nlogLevel: debug\n'\n";
  const cluster = await addCluster("merged", { preRunCommand: own });
  const page = await open();
  await reportNodes(page, cluster);
  await tick(page, "pool=system").check();
  await tick(page, "dedicated=true").check();
  await follow(button(page, "Write the values"));
  await page.locator(".diff .added", { hasText: "pool: system" }).waitFor();
  assert.equal(await page.locator(".diff .removed").count(), 0);

  const offered = async () => [await button(page, "Save").isVisible(), await page.locator("#snippet").isVisible(), await page.locator("#withheld").isVisible()];
  await tick(page, "dedicated=true").uncheck();
  assert.deepEqual(await offered(), [false, false, true]);
  await tick(page, "dedicated=true").check();
  assert.deepEqual(await offered(), [true, true, false]);

  await api("POST", `${cluster}/setting`, { preRunCommand: `${own}echo theirs\n` });
  expectRefusal(page, 409);
  await follow(button(page, "Save"));
  await sees(page, "Someone has saved since you opened this page");
  await follow(button(page, "Save"));
  await sees(page, "Saved.");
  assert.match(await storedPreRun(cluster), /^export CLOUDPILOT_NA_HELM_VALUES='\n# Ours.\nlogLevel: debug\nnodeSelector:\n {2}pool: system\n[^]*echo theirs\n/);

  await api("POST", `${cluster}/setting`, { preRunCommand: 'export CLOUDPILOT_NA_HELM_VALUES="$(cat na.yaml)"' });
  await page.reload();
  await sees(page, "comes from a command or a file");
});

scenario("a label alone on a Universal cluster gets a warning, and the grid for the saved values", async (open) => {
  const { clusterID } = await api("POST", "/clusters", { clusterName: "labelled", cloudProvider: "universal", region: "lab", accountID: "ours" });
  const cluster = `/clusters/${clusterID}`;
  await api("POST", `${cluster}/setting`, { preRunCommand: "export CLOUDPILOT_WA_HELM_VALUES='tolerations: [{key: dedicated, operator: Exists}]'" });
  const page = await open();
  await reportNodes(page, cluster);
  const saved = await page.locator(".grid").innerText();

  await tick(page, "pool=system").check();
  await follow(button(page, "Write the values"));
  await sees(page, "The labels do not reach");
  await sees(page, "What fits where, with the saved settings");
  assert.deepEqual([await page.locator(".grid").innerText(), await button(page, "Save").count()], [saved, 0]);
});
