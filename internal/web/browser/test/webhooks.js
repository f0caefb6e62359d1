import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { button, expectRefusal, field, follow, inspect, link, scenario, sees, signIn } from "./harness.js";

scenario("a webhook is added, tested and deleted", async (open) => {
  const statuses = [503, 204];
  const receiver = createServer((_, response) => response.writeHead(statuses.shift()).end());
  await once(receiver.listen(0, "127.0.0.1").unref(), "listening");
  const origin = `http://127.0.0.1:${receiver.address().port}`;
  const page = await signIn(await open(), "/keys");
  await follow(link(page, "Webhooks"));

  expectRefusal(page, 422);
  await field(page, "URL").fill("hooks/hunter2");
  await page.getByRole("checkbox", { name: "proposal.opened" }).check();
  await follow(button(page, "Add the webhook"));
  await sees(page, "URL must be a whole http or https address");
  await field(page, "URL").fill(`${origin}/hooks/hunter2`);
  await follow(button(page, "Add the webhook"));
  const secret = await page.locator("#new-secret").innerText();
  assert.match(secret, /^whsec_/);
  assert.match(await page.locator("tbody").innerText(), /proposal\.opened\s+None/);
  await inspect(page, "webhooks");

  await follow(link(page, origin));
  await follow(button(page, "Send a test"));
  await sees(page, "The receiver answered 503.");
  await follow(button(page, "Send a test"));
  await sees(page, "The receiver answered 204.");
  assert.deepEqual(await page.locator("tbody .tag").allInnerTexts(), ["delivered", "failed"]);
  assert.equal((await page.content()).includes(secret), false);
  assert.doesNotMatch(await page.locator("main").innerText(), /hunter2/);
  await page.getByText("Delete…").click();
  await inspect(page, "webhook");

  await follow(button(page, "Delete for good"));
  assert.equal(await link(page, origin).count(), 0);
});
