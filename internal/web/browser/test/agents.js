import assert from "node:assert/strict";
import { addCluster, api, button, consoleURL, field, follow, inspect, link, rewrite, scenario, sees, signIn } from "./harness.js";

async function post(route, secret, body) {
  const headers = { Authorization: `Bearer ${secret}`, "Content-Type": "application/json" };
  const response = await fetch(`${consoleURL}/api/v1/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
  const reply = await response.json();
  assert.equal(response.status, 200, reply.message);
  return reply.data;
}

scenario("an agent is let apply, says what it waits for, and is asked to try again", async (open) => {
  const cluster = await addCluster("watched", { preRunCommand: "export TEAM=a\n" });
  const { key } = await api("POST", "/keys", { name: "watcher", role: "agent", clusterID: cluster.split("/")[2] });
  const seen = { na: { status: "deployed", version: "0.18.0", revision: 1 }, wa: {} };
  const look = { ticket: "", facts: { kubeSystemUID: crypto.randomUUID(), seen } };
  const checkIn = async (canApply) => {
    const reply = await post("agent/check-in", key, { version: 3, build: "<b>1.0</b>", intervalSeconds: 30, canApply, look });
    look.ticket = reply.watch.ticket;
    return reply.again ? checkIn(canApply) : reply;
  };

  const page = await signIn(await open(), `${cluster}/settings`);
  await sees(page, "never runs Post Run. This Pre Run is fully known");
  await field(page, "Let the agent apply changes").check();
  await rewrite(page, "Pre Run", "export TEAM=a\naws sso login\n");
  await follow(button(page, "Save"));
  await sees(page, "line 2 is more than an assignment of a known value. So the agent applies no edit");
  await inspect(page, "agent-settings");

  await checkIn(false);
  await follow(link(page, "Overview"));
  await sees(page, "The agent may only read, so it applies nothing.");
  await sees(page, "Version <b>1.0</b>, every 30s.");

  const { work } = await checkIn(true);
  const { credential } = await post("installer/start", work.token, { version: 3, variables: work.variables });
  await post("installer/progress", credential, { events: [{ type: "end", number: 1 }] });
  assert.equal((await checkIn(true)).work, undefined);
  await page.reload();
  await sees(page, "The agent does not repeat it");
  await inspect(page, "agent-waits");
  await follow(button(page, "Let it try again"));
  assert.equal((await checkIn(true)).work.kind, "auto-upgrade");
});
