import assert from "node:assert/strict";
import { api, button, follow, scenario, shoot, signIn } from "./harness.js";
import { reportNodes } from "./nodes.js";

/** A name with nowhere to break. */
const long = (start, length) => start.padEnd(length, "x");

/** Returns what sticks out of the window or of its card, and the cells that have been squeezed. */
function layoutFaults(tablesMayScroll) {
  const faults = [];
  const report = (fault, box) => faults.push(`${fault}: <${box.localName}> ${box.textContent.trim().slice(0, 40)}`);
  for (const entry of document.querySelectorAll("details.entry")) entry.open = true;
  for (const box of document.querySelectorAll("html, .card, .notice, .table")) {
    if (box.scrollWidth > box.clientWidth && !(tablesMayScroll && box.matches(".table"))) report("overflows", box);
  }
  for (const cell of document.querySelectorAll("tbody :is(th, td)")) {
    const { width, height } = cell.getBoundingClientRect();
    if (width > innerWidth) report("is wider than the window", cell);
    if (height > 300) report("is squeezed", cell);
  }
  return faults;
}

async function faultsOf(page, name) {
  const faults = [];
  for (const width of [360, 1200]) {
    await page.setViewportSize({ width, height: 800 });
    for (const fault of await page.evaluate(layoutFaults, width < 1200)) faults.push(`${name} at ${width} ${fault}`);
    await shoot(page, `long-${name}.${width}`);
  }
  return faults;
}

async function checkLayouts(page, addresses) {
  const faults = [];
  for (const [name, address] of Object.entries(addresses)) {
    await page.goto(address);
    faults.push(...(await faultsOf(page, name)));
  }
  assert.deepEqual(faults, []);
}

scenario("long names break no table, in a wide window or a narrow one", async (open) => {
  const clusterName = long("cluster", 100);
  const { clusterID } = await api("POST", "/clusters", {
    clusterName, cloudProvider: "aws", region: long("region", 63), accountID: long("account", 63),
    labels: Object.fromEntries([..."abcdefghijkl"].map((key) => [`${long("domain", 63)}.example.com/${long(key, 63)}`, long("value", 63)])),
  });
  const cluster = `/clusters/${clusterID}`;
  const { key } = await api("POST", "/keys", { name: long("admin", 100), role: "admin" });
  await api("POST", "/keys", { name: long("key", 100), role: "upgrader", clusterID, expiresAt: "2999-01-01T00:00:00Z" });
  await api("POST", `${cluster}/setting`, {
    preRunCommand: `export CLOUDPILOT_NA_HELM_VALUES='${long("path", 100)}: ${long("value", 100)}'`,
  });
  const overlay = long("overlay", 100);
  await api("PUT", `${cluster}/node-overlays/${overlay}`, {
    spec: { requirements: [], price: "5", capacity: { [`example.com/${long("gpu", 63)}`]: "1" } },
  });

  const page = await open();
  const [pool, taint] = [long("pool", 63), long("taint", 63)].map((name) => `${long("domain", 63)}.example.com/${name}`);
  await reportNodes(page, cluster, pool, taint);
  await signIn(page, "/", key);
  const ticks = new URLSearchParams({ label: `${pool}=system`, taint: `${taint}=true:NoSchedule` });
  const addresses = {
    clusters: "/", keys: "/keys", audit: "/audit", settings: `${cluster}/settings`,
    values: `${cluster}/values?show=changed`,
    overlays: `${cluster}/overlays?edit=${overlay}`,
    history: `${cluster}/history`, restore: `${cluster}/history/1/restore`, delete: `${cluster}/delete`,
    placement: `${cluster}/placement?${ticks}`, commands: `${cluster}/commands`, overview: cluster, runs: "/runs",
    connect: `/add-cluster?provider=aws&connect=${clusterName}`,
  };
  await checkLayouts(page, addresses);

  await page.goto(`${cluster}/overlays`);
  await page.locator("summary", { hasText: overlay }).click();
  await follow(button(page, `Delete ${overlay}`));
  assert.deepEqual(await faultsOf(page, "delete-overlay"), []);
});

scenario("a release's long version breaks no table", async (open) => {
  const { address, name, version, repository } = JSON.parse(process.env.TEST_PUBLISHING);
  const release = long("2.0.0-rc", 60);
  const charts = { aws: { repository, name, version } };
  await api("PUT", `/releases/${release}`, { channel: "development", charts }, address);
  const page = await signIn(await open({ hosts: [address] }), `${address}/`);
  await checkLayouts(page, { releases: `${address}/releases`, release: `${address}/releases/${release}` });
});
