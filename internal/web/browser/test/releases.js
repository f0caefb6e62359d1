import assert from "node:assert/strict";
import { api, button, expectRefusal, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

const { address, name, version, repository, privateRepository, authority, hangingRepository } = JSON.parse(process.env.TEST_PUBLISHING);

const chartField = (page, label) => field(page.getByRole("group", { name: "AWS chart" }), label);

/** Opens Releases, and fills in a release of one chart that takes no overlays. */
async function fillRelease(open, release, from) {
  const page = await signIn(await open({ hosts: [address] }), `${address}/releases`);
  await page.getByText("Publish a release").click();
  await field(page, "Release version").fill(release);
  await chartField(page, /^Repository/).fill(from);
  await chartField(page, "Chart name").fill(name);
  await chartField(page, "Chart version").fill(version);
  return page;
}

scenario("a release that breaks a cluster with an overlay and no Pre Run has it in its impact", async (open) => {
  const record = { clusterName: "overlaid", cloudProvider: "aws", region: "us-west-2", accountID: "012345678901" };
  const { clusterID } = await api("POST", "/clusters", record, address);
  await api("PUT", `/clusters/${clusterID}/node-overlays/all`, { spec: { requirements: [], weight: 1 } }, address);
  const page = await fillRelease(open, "1.0.0", repository);
  await follow(button(page, "Try before publishing"));
  await link(page, "overlaid").waitFor();
  await sees(page, "has no NodeOverlay CRD");
  const { items } = await api("GET", "/releases", undefined, address);
  assert.ok(!items.some((release) => release.version === "1.0.0"));
  await inspect(page, "releases-trial");
  await follow(button(page, "Publish"));
  await page.getByRole("heading", { name: "Release 1.0.0", exact: true }).waitFor();
  await link(page, "overlaid").waitFor();
  assert.doesNotMatch(await page.content(), /No cluster is affected/);
});

scenario("publishing from a repository that hangs is a timeout, and keeps the form", async (open) => {
  const page = await fillRelease(open, "1.1.0", hangingRepository);
  await field(page, "CA certificate").fill(authority);
  expectRefusal(page, 422);
  await follow(button(page, "Try before publishing"));
  assert.match(await page.getByRole("alert").innerText(), /^AWS chart: The download from \S+ timed out/);
  assert.equal(await field(page, "Release version").inputValue(), "1.1.0");
  assert.equal(await chartField(page, /^Repository/).inputValue(), hangingRepository);
  assert.equal(await field(page, "CA certificate").inputValue(), authority.trim());
  await inspect(page, "releases-timeout");
});

scenario("publishing takes a private authority", async (open) => {
  const page = await fillRelease(open, "1.2.0", privateRepository);
  expectRefusal(page, 422);
  await follow(button(page, "Try before publishing"));
  await sees(page, "in PEM, under CA certificate");
  await field(page, "CA certificate").fill(authority);
  await follow(button(page, "Try before publishing"));
  await follow(button(page, "Publish"));
  await page.getByRole("heading", { name: "Release 1.2.0", exact: true }).waitFor();
});

scenario("a release is promoted, withdrawn and offered again", async (open) => {
  await api("PUT", "/releases/0.1.0", { channel: "development", charts: { gcp: { repository, name, version } } }, address);
  const page = await signIn(await open({ hosts: [address] }), `${address}/releases/0.1.0`);
  const stands = async (expected) => {
    const { channel, withdrawn } = await api("GET", "/releases/0.1.0", undefined, address);
    assert.deepEqual([channel, withdrawn], expected);
  };
  await sees(page, "looks like one for aws");
  await follow(button(page, "Promote to stable"));
  await follow(button(page, "Withdraw"));
  await sees(page, "This release is withdrawn.");
  await stands(["stable", true]);
  await follow(button(page, "Offer it again"));
  await follow(button(page, "Move to development"));
  await stands(["development", false]);
});
