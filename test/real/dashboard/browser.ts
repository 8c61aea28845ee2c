import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Locator, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { needing } from '../../support/component.ts';

const executablePath = process.env.PATH.split(delimiter)
  .map((dir) => join(dir, 'chromium'))
  .find((path) => existsSync(path));
export const test = needing('chromium', executablePath !== undefined);
const QUIET = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'];

/** `faults` gathers script errors, breaches of the content security policy, and alerts. */
export async function browse(link: string) {
  const browser = await chromium.launch({ executablePath, args: QUIET });
  onTestFinished(() => browser.close());
  const page = await (await browser.newContext()).newPage();
  page.context().setDefaultTimeout(120_000);
  const faults: string[] = [];
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on('console', (line) => line.text().includes('Content Security Policy') && faults.push(line.text()));
  page.on('dialog', (dialog) => {
    if (dialog.type() === 'alert') faults.push('an alert');
    void dialog.accept();
  });
  await page.goto(link);
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
  const follow = (name: string) => goBy(page.getByRole('link', { name }).first());
  return { page, faults, button, follow };
}

/** Clicks what leads to another page, and waits until that is whole and its script has run. */
export async function goBy(target: Locator) {
  await Promise.all([target.page().waitForEvent('load'), target.click()]);
}

export async function tabTo(page: Page, target: Locator) {
  await target.waitFor();
  for (let presses = 0; (await target.and(page.locator(':focus')).count()) === 0; presses++) {
    expect(presses).toBeLessThan(40);
    await page.keyboard.press('Tab');
  }
}

/** Fails if the page is wider than a small phone. */
export async function expectToFit(page: Page) {
  await page.setViewportSize({ width: 320, height: 640 });
  expect(await page.evaluate('document.documentElement.scrollWidth'), page.url()).toBe(320);
  // A card hides what sticks out of it, which would be no better.
  const clipped =
    "[...document.querySelectorAll('.card')].filter((c) => c.scrollWidth > c.clientWidth).map((c) => c.id)";
  expect(await page.evaluate(clipped), page.url()).toEqual([]);
}
