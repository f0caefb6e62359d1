import assert from "node:assert/strict";
import { addCluster, api, button, expectRefusal, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";
import { shownCommand } from "./nodes.js";

scenario("what connect has found is offered for adoption, or named as Argo CD's", async (open) => {
  const page = await signIn(await open(), "/add-cluster?provider=aws&connect=running");
  const { variables, post } = await shownCommand(page, "Connect command");
  const release = { name: "karpenter", namespace: "kube-system" };
  await post("connect", variables.CLOUDPILOT_TOKEN, {
    kubeSystemUID: crypto.randomUUID(),
    variables: { ...variables, CLOUDPILOT_REGION: "region-1", CLOUDPILOT_ACCOUNT_ID: "1" },
    found: {
      na: [{ ...release, release, chart: "karpenter", version: "1.8.8" }],
      wa: [{ name: "workloads", namespace: "ops", managedBy: "Argo CD application <b>ops</b>" }],
    },
  });
  await page.goto("/?search=running");
  await sees(page, "Not adopted");
  await follow(link(page, "running"));
  await sees(page, "Found: Helm release kube-system/karpenter (karpenter 1.8.8).");
  await sees(page, "is managed by Argo CD application <b>ops</b>");
  await inspect(page, "adoption");

  await follow(link(page, "Adopt it"));
  assert.match(await page.getByRole("region", { name: "Command", exact: true }).innerText(), /Brings the autoscalers that run already/);
});

scenario("a release's names decide the ServiceAccount that the cloud has to trust", async (open) => {
  const cluster = await addCluster("trusted");
  const page = await signIn(await open(), `${cluster}/settings`);
  await field(page, "Cloud identity").fill("arn:aws:iam::1:role/nodes");
  await field(page, "Node Autoscaler's Helm release").fill("Nodes");
  await field(page, "Node Autoscaler's namespace").fill("kube-system");
  expectRefusal(page, 422);
  await follow(button(page, "Save"));
  await sees(page, "lower-case letters");

  await field(page, "Node Autoscaler's Helm release").fill("nodes");
  await follow(button(page, "Save"));
  const subject = "system:serviceaccount:kube-system:nodes-aws-optimizer";
  await sees(page, subject);
  assert.deepEqual((await api("GET", cluster)).helmReleases.na, { name: "nodes", namespace: "kube-system" });
  assert.equal((await api("POST", `${cluster}/setting/check`, {})).values.na.trustSubject, subject);
  await follow(link(page, "Commands"));
  await sees(page, subject);
});
