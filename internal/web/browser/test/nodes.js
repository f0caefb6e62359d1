import assert from "node:assert/strict";
import { consoleURL, follow, link, signIn } from "./harness.js";

/** Returns the exports of the command that a page shows, and a function that calls the console as its runner would. */
export async function shownCommand(page, name = "Command") {
  const command = await page.getByRole("region", { name, exact: true }).innerText();
  const variables = Object.fromEntries([...command.matchAll(/^export (\w+)='?([^'\n]*)/gm)].map(([, name, value]) => [name, value]));
  const post = async (route, token, body) => {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const response = await fetch(`${consoleURL}/api/v1/installer/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
    const reply = await response.json();
    assert.equal(response.status, 200, reply.message);
    return reply.data ?? reply;
  };
  return { variables, post };
}

/** Reports three tainted system nodes and one for apps, as a plan's runner would, and opens Placement. */
export async function reportNodes(page, cluster, poolKey = "pool", taintKey = "dedicated") {
  await signIn(page, `${cluster}/commands?kind=install-wa&plan=true`);
  const { variables, post } = await shownCommand(page);
  const { credential } = await post("start", variables.CLOUDPILOT_TOKEN, { version: 3, variables });
  const labels = [["kubernetes.io/os", "linux"], [poolKey, "system"], [poolKey, "apps"]];
  const nodes = ["system-1", "system-2", "system-3", "apps-1"].map((name) => {
    const own = labels.push(["kubernetes.io/hostname", name], ["topology.kubernetes.io/zone", name]);
    const taints = name === "apps-1" ? [] : [{ key: taintKey, value: "true", effect: "NoSchedule" }];
    return { name, taints, labels: [0, taints.length ? 1 : 2, own - 2, own - 1] };
  });
  await post("nodes", credential, { kubeSystemUID: crypto.randomUUID(), nodes: { labels, nodes } });
  await follow(link(page, "Placement"));
}
