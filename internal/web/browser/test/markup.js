import assert from "node:assert/strict";
import { api, append, button, consoleURL, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

/** It has no slash, which a cluster's name cannot hold. */
const markup = (place) => `"><img class=injected src=x onerror=alert(1)>${place}`;

async function staysText(page, ...places) {
  for (const place of places) await sees(page, markup(place));
  assert.equal(await page.locator(".injected").count(), 0, page.url());
}

/** Starts a command's run and fails it with a message, as the installer would. */
async function failRun(command, message) {
  const exported = (name) => command.match(new RegExp(`^export ${name}='?([^'\n]*)`, "m"))[1];
  const post = async (route, token, name, value) => {
    const body = new FormData();
    body.set("protocol", "1");
    body.set(name, value);
    const response = await fetch(`${consoleURL}/api/v1/installer/${route}`, { method: "POST", headers: { Authorization: `Bearer ${token}` }, body });
    const reply = await response.text();
    assert.equal(response.status, 200, reply);
    return reply;
  };
  const pin = "CLOUDPILOT_WORKLOAD_AUTOSCALER_CHART_VERSION";
  const started = await post("start", exported("CLOUDPILOT_TOKEN"), pin, exported(pin));
  await post("progress", started.match(/^credential (.*)/m)[1], "journal", new Blob([`0 step ${markup("step")}\n1 fail ${message}\n1 end 1\n`]));
}

scenario("markup stays text in every field that a user fills", async (open) => {
  const { key } = await api("POST", "/keys", { name: markup("key"), role: "admin" });
  const page = await signIn(await open(), "/add-cluster", key);
  await field(page, "Cloud provider").selectOption("Universal");
  await field(page, "Name").fill(markup("name"));
  await field(page, "Region").fill(markup("region"));
  await field(page, "Account").fill(markup("account"));
  await follow(button(page, "Add the cluster"));
  await staysText(page, "name", "region", "account", "key");

  const preRun = `# </textarea>${markup("pre")}\nexport CLOUDPILOT_WA_HELM_VALUES='\nx${markup("path")}: x${markup("value")}\n'`;
  await page.getByText("Advanced Options").click();
  await append(page, "Pre Run", preRun);
  await append(page, "Post Run", `# </textarea></pre>${markup("post")}`);
  await page.locator("#findings").getByText("onerror").first().waitFor();
  await staysText(page);
  await follow(button(page, "Save"));
  await staysText(page, "pre", "post");

  await follow(link(page, "Values"));
  await staysText(page, "value");

  await follow(link(page, "Commands"));
  await failRun(await page.getByRole("region", { name: "Command", exact: true }).innerText(), markup("message"));
  await staysText(page, "pre", "step", "message");

  await follow(link(page, "History"));
  await staysText(page, "pre", "post", "step", "message", "key");
  await inspect(page, "history-failed");

  await follow(link(page, "Overview"));
  await staysText(page, "step", "message", "key");
  await follow(link(page, "Runs"));
  await staysText(page, "name", "step", "key");

  await follow(link(page, "Clusters"));
  await staysText(page, "name", "region");
  await field(page, "Search").fill(markup("search"));
  await follow(button(page, "Search"));
  assert.equal(await field(page, "Search").inputValue(), markup("search"));
  await staysText(page);

  for (const name of ["Keys", "Audit log"]) {
    await follow(link(page, name));
    await page.getByRole("main").getByText(markup("key")).first().waitFor();
    await staysText(page);
  }
});
