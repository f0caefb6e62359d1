import assert from "node:assert/strict";
import { addCluster, api, button, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

scenario("Commands gives the lines that install the agent, as the API does", async (open) => {
  const cluster = await addCluster("wants-an-agent");
  const page = await signIn(await open(), `${cluster}/commands`);
  const shown = () => page.locator("#command").textContent();
  await follow(link(page, "Install the agent"));
  await sees(page, "it never runs Post Run");
  await sees(page, "No image is published");
  assert.match(await shown(), /AGENT_IMAGE[^]*--set apply=false/);

  await field(page, "The console's image").fill("no-tag");
  await follow(button(page, "Update the command"));
  await sees(page, "The image must have a tag or a digest");

  const image = "registry.example.com/console:v1";
  await field(page, "The console's image").fill(image);
  await field(page, "Rights").selectOption("Read and apply");
  await follow(button(page, "Update the command"));

  await sees(page, "they amount to cluster-admin");
  assert.equal(await shown(), await api("GET", `${cluster}/install-agent/sh?apply=true&image=${image}`));
  const download = await page.request.get(await link(page, "Download").getAttribute("href"));
  assert.equal(await download.text(), await shown());
  await inspect(page, "install-agent");
});
