// What the cases share. internal/e2e/browser_test.go starts them, and passes addresses and keys in the environment.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

export const { TEST_CONSOLE: consoleURL, TEST_ADMIN_KEY: adminKey } = process.env;

/** Bounds a wait for something that is expected, so that a fault does not hang the suite. */
const patience = Number(process.env.TEST_PATIENCE_SECONDS ?? 120) * 1000;
const axeSource = readFileSync(new URL("../node_modules/axe-core/axe.min.js", import.meta.url), "utf8");
const wide = { width: 1200, height: 800 };
const narrow = { width: 360, height: 740 };

const browser = await chromium.launch({
  executablePath: process.env.TEST_CHROMIUM,
  args: [
    "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic", "--disable-gpu", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    // These only save CPU: nobody sees the address bar, and every page is from one site.
    "--in-process-gpu", "--disable-software-rasterizer", "--disable-site-isolation-trials",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,RenderDocument,SpareRendererForSitePerProcess," +
      // This list replaces Playwright's own, of which these matter here.
      "AvoidUnnecessaryBeforeUnloadCheckSync,PaintHolding,HttpsUpgrades,LensOverlay,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch",
  ],
});
after(() => browser.close());

/** A new window costs seconds of CPU, so each case takes over those of the case before. */
const windows = new Map();

async function windowNamed(name, javaScriptEnabled) {
  if (!windows.has(name)) {
    const context = await browser.newContext({ baseURL: consoleURL, viewport: wide, javaScriptEnabled, permissions: ["clipboard-read", "clipboard-write"] });
    context.setDefaultTimeout(patience);
    windows.set(name, await context.newPage());
  }
  return windows.get(name);
}

/**
 * Declares a case. Its body gets a function that opens a window with no login.
 * The case fails if a window logs an error, opens a dialog or calls a host that it was not told of.
 * TEST_CASES, a regular expression, picks cases by name.
 */
export function scenario(name, body) {
  if (!new RegExp(process.env.TEST_CASES ?? "").test(name)) return;
  test(name, async () => {
    const pages = [];
    const faults = [];
    const open = async ({ hosts = [], javaScriptEnabled = true } = {}) => {
      const page = await windowNamed(`${pages.length} ${javaScriptEnabled}`, javaScriptEnabled);
      pages.push(page);
      await page.context().clearCookies();
      expectRefusal(page);
      watch(page, [consoleURL, ...hosts], faults);
      return page;
    };
    try {
      await body(open);
      // This page makes no calls, which would fail once the next case has ended the login.
      for (const page of pages) await page.goto(new URL("/sign-in", page.url()).href);
    } catch (error) {
      // They may hold unsaved text, which would trouble the next case.
      windows.clear();
      throw error;
    } finally {
      for (const page of pages) for (const event of ["pageerror", "console", "request", "dialog"]) page.removeAllListeners(event);
    }
    assert.deepEqual(faults, []);
  });
}

const expectedRefusals = new WeakMap();

/** Lets a window be answered with these statuses, or meet these network errors, from now on. Chromium logs both as errors. */
export function expectRefusal(page, ...statuses) {
  expectedRefusals.set(page, statuses);
}

const leavingPages = new WeakSet();

/** Leaves a page that has to ask first, and agrees. */
export async function leaveUnsaved(page, leave) {
  leavingPages.add(page);
  await leave();
  assert.equal(leavingPages.has(page), false, "the page was left without a question");
}

function watch(page, origins, faults) {
  page.on("pageerror", (error) => faults.push(`uncaught: ${error.message}`));
  page.on("console", (message) => {
    const expected = expectedRefusals.get(page)?.some((status) => message.text().includes(typeof status === "number" ? `responded with a status of ${status}` : status));
    if (message.type() === "error" && !expected) faults.push(`logged: ${message.text()} (${message.location().url})`);
  });
  page.on("request", (request) => {
    const { protocol, origin } = new URL(request.url());
    if (protocol !== "data:" && !origins.includes(origin)) faults.push(`requested: ${request.url()}`);
  });
  page.on("dialog", (dialog) => {
    const expected = dialog.type() === "beforeunload" && leavingPages.delete(page);
    if (!expected) faults.push(`dialog: ${dialog.type()} ${dialog.message()}`);
    void dialog.accept();
  });
}

/** Saves a picture of the whole page, if TEST_SCREENSHOTS names a folder. */
export async function shoot(page, name) {
  if (!process.env.TEST_SCREENSHOTS) return;
  // A window as tall as the page puts the save bar in its own place.
  const size = page.viewportSize();
  await page.setViewportSize({ ...size, height: await page.evaluate(() => Math.min(document.documentElement.scrollHeight, 4000)) });
  await page.screenshot({ path: join(process.env.TEST_SCREENSHOTS, `${name}.png`) });
  await page.setViewportSize(size);
}

/** Checks a page as it stands with axe-core in both themes, and in a narrow window. It shoots each of the three. */
export async function inspect(page, name) {
  await page.waitForLoadState();
  await page.evaluate(axeSource);
  // Only colours differ between the themes.
  for (const [colorScheme, only] of [["dark", { runOnly: ["color-contrast", "link-in-text-block"] }], ["light", {}]]) {
    await page.emulateMedia({ colorScheme });
    await shoot(page, `${name}.${colorScheme}`);
    assert.deepEqual(await page.evaluate(seriousViolations, only), [], `${name}, ${colorScheme}`);
  }
  await page.setViewportSize(narrow);
  await shoot(page, `${name}.narrow`);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth), 0, `${name} scrolls sideways`);
  await page.setViewportSize(wide);
}

async function seriousViolations(options) {
  const { violations } = await window.axe.run({ ...options, preload: false, resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}: ${failureSummary}`));
}

export async function api(method, path, body, address = consoleURL) {
  const response = await fetch(`${address}/api/v1${path}`, { method, headers: { "X-API-KEY": adminKey }, body: JSON.stringify(body) });
  const reply = await response.json();
  assert.equal(response.status, 200, reply.message);
  return reply.data;
}

/** Adds a cluster, and returns the path that its pages and its API routes share. */
export async function addCluster(clusterName, settings) {
  const { clusterID } = await api("POST", "/clusters", { clusterName, cloudProvider: "aws", region: "us-west-2", accountID: "012345678901" });
  if (settings) await api("POST", `/clusters/${clusterID}/setting`, settings);
  return `/clusters/${clusterID}`;
}

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const link = (page, name) => page.getByRole("link", { name, exact: true });
export const field = (page, label) => page.getByLabel(label, { exact: true });
export const editor = (page, name) => page.getByRole("textbox", { name }).and(page.locator(".cm-content"));

/** What the form would send as one of its texts. */
export const textOf = (page, setting) => page.locator(`#${setting}`).inputValue();
export const preRunOf = (page) => textOf(page, "preRunCommand");

/** Clicks, and waits for the page that this leads to. */
export async function follow(control) {
  await Promise.all([control.page().waitForEvent("load"), control.click()]);
}

export async function sees(page, text) {
  await page.getByText(text).filter({ visible: true }).first().waitFor();
}

/** Signs in without showing the form, and opens a page. */
export async function signIn(page, path, key = adminKey) {
  const reply = await page.request.post(new URL("/sign-in", new URL(path, consoleURL)).href, { form: { apiKey: key }, maxRedirects: 0 });
  assert.equal(reply.status(), 303);
  await page.goto(path);
  return page;
}

/** Pastes text at the end of an editor. */
export const append = (page, name, text) => paste(page, name, text, "ControlOrMeta+End");

/** Pastes text over all of an editor's. */
export const rewrite = (page, name, text) => paste(page, name, text, "ControlOrMeta+A");

async function paste(page, name, text, keyBefore) {
  await editor(page, name).press(keyBefore);
  await page.evaluate((pasted) => navigator.clipboard.writeText(pasted), text);
  await page.keyboard.press("ControlOrMeta+V");
}
