// The pages and states that no other case passes through.

import { api, button, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

scenario("an admin makes a key, and reads the releases, the audit log and the reference", async (open) => {
  const page = await signIn(await open(), "/keys");
  await field(page, "Name").fill("pipeline");
  await follow(button(page, "Make the key"));
  await sees(page, "Copy the new key now");
  await inspect(page, "keys");

  await follow(link(page, "Audit log"));
  await sees(page, "pipeline");
  await inspect(page, "audit");

  await follow(link(page, "Releases"));
  await inspect(page, "releases");
  await follow(page.getByRole("rowheader").getByRole("link").first());
  await inspect(page, "release");

  await follow(link(page, "API"));
  await page.locator("summary", { hasText: "/setting/check" }).click();
  await inspect(page, "reference");
});

scenario("a console with no release says so, and a cluster is deleted only by name", async (open) => {
  const baseURL = process.env.TEST_BARE_CONSOLE;
  await api("POST", "/clusters", { clusterName: "new", cloudProvider: "aws", region: "us-west-2", accountID: "012345678901" }, baseURL);
  const page = await signIn(await open({ hosts: [baseURL] }), `${baseURL}/releases`);
  await inspect(page, "releases-empty");

  await page.goto(`${baseURL}/add-cluster`);
  await field(page, "Cluster name").fill("next");
  await follow(button(page, "Get the connect command"));
  await inspect(page, "add-cluster");

  await follow(link(page, "Clusters"));
  await follow(link(page, "new"));
  await sees(page, "Publish a release that has a chart for the Node Autoscaler");
  for (const tab of ["Placement", "Values", "Commands", "History"]) {
    await follow(page.getByRole("navigation").getByRole("link", { name: tab, exact: true }));
    await inspect(page, `${tab.toLowerCase()}-empty`);
  }

  await follow(link(page, "Settings"));
  await follow(link(page, "Delete…"));
  await inspect(page, "delete");
  await field(page, "Type the cluster's name to confirm").fill("new");
  await follow(button(page, "Delete this cluster"));
  await sees(page, "Connect your first cluster");
});
