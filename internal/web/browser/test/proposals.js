import assert from "node:assert/strict";
import { addCluster, api, append, button, expectRefusal, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

scenario("one person proposes, and a second approves", async (open) => {
  const cluster = await addCluster("payments", { preRunCommand: "echo one\n" });
  await api("PATCH", cluster, { labels: { guarded: "yes" } });
  const { key } = await api("POST", "/keys", { name: "ana", role: "operator" });

  const admin = await signIn(await open(), "/approval-rules");
  await field(admin, "Name").fill("guarded");
  await field(admin, "Selector").fill("guarded=yes");
  await follow(button(admin, "Add the rule"));
  await sees(admin, "1 cluster");
  await inspect(admin, "approval-rules");

  const ana = await signIn(await open(), `${cluster}/settings`, key);
  await append(ana, "Pre Run Command", "echo two\n");
  await field(ana, "Comment").fill("The mirror needs this.");
  await inspect(ana, "settings-protected");
  await follow(button(ana, "Propose"));
  await sees(ana, "+echo two");
  assert.equal(await button(ana, "Approve").count(), 0);
  assert.equal(await button(ana, "Withdraw").count(), 1);
  assert.equal((await api("GET", `${cluster}/setting`)).revision, 1);

  await follow(link(admin, "Proposals").first());
  await inspect(admin, "proposals");
  await follow(admin.getByRole("link", { name: /payments/ }).first());
  await sees(admin, "The mirror needs this.");
  await inspect(admin, "proposal");
  await follow(button(admin, "Approve"));
  await ana.goto(`${cluster}/commands`);
  await sees(ana, "Pre Run was written by ana, and approved by admin");

  // Only the check can tell that a set reaches a protected cluster, and its form is sent by the page's script.
  await ana.goto("/add-value-set?selector=guarded%3Dyes");
  await field(ana, "Name").fill("guarded");
  await append(ana, "Node Autoscaler values", "replicas: 3\n");
  expectRefusal(ana, 409);
  await follow(button(ana, "Save"));
  await inspect(ana, "propose");
  await follow(button(ana, "Propose"));
  await sees(ana, "+replicas: 3");
  await follow(button(ana, "Withdraw"));
  await sees(ana, "Withdrawn by ana");
});
