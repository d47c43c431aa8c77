// The Go tests' hands in Chromium: each line of stdin is one action, and each line of stdout its result.

import { createInterface } from "node:readline";
import { chromium, type FrameLocator, type Locator, type Page } from "playwright-core";

interface Action {
  verb: keyof typeof verbs;
  chat: boolean;
  selector: string;
  text: string;
}

const browser = await chromium.launch({ executablePath: process.argv[2] ?? "", args: ["--disable-gpu"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
const devtools = await page.context().newCDPSession(page);
await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
page.setDefaultTimeout(Number(process.argv[3]));
page.on("dialog", (dialog) => dialog.accept());

function find({ chat, selector, text }: Action): Locator {
  const root: Page | FrameLocator = chat ? page.frameLocator("iframe.webview").frameLocator("#active-frame") : page;
  // A pattern, since a string would match in any case. Monaco writes spaces as U+00A0.
  const hasText = new RegExp(text.replace(/[^\w\s]/g, "\\$&").replace(/\s+/g, "\\s+"));
  return root.locator(selector).filter({ hasText, visible: true }).last();
}

const verbs = {
  goto: ({ text }: Action) => page.goto(text).then(() => {}),
  reload: () => page.reload().then(() => {}),
  probe: async ({ text }: Action) => {
    const other = await browser.newPage();
    await other.setContent(`<img src="${text}">`);
    await other.close();
  },
  see: (action: Action) => find(action).waitFor(),
  gone: (action: Action) => find(action).waitFor({ state: "detached" }),
  count: (action: Action) => find(action).count(),
  click: (action: Action) => find(action).click(),
  point: async (action: Action) => {
    // Monaco lays an invisible layer over its menus, which a checked click would wait on for ever.
    await find(action).hover({ force: true });
    await page.mouse.down();
    await page.mouse.up();
  },
  drag: async (action: Action) => {
    const box = await find({ ...action, text: "" }).boundingBox();
    if (!box) throw new Error("nothing to drag");
    await page.mouse.move(box.x + box.width + 1, box.y + box.height / 2);
    await page.mouse.down();
    await page.mouse.move(box.x + Number(action.text), box.y + box.height / 2, { steps: 4 });
    await page.mouse.up();
  },
  press: ({ text }: Action) => page.keyboard.press(text),
  type: ({ text }: Action) => page.keyboard.type(text),
  typeSlowly: ({ text }: Action) => page.keyboard.type(text, { delay: 80 }),
  paste: ({ text }: Action) => page.keyboard.insertText(text),
  eval: (action: Action) =>
    find({ ...action, text: "" }).evaluate(new Function("element", `return ${action.text}`) as (e: Element) => unknown),
  cpu: async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find((m) => m.name === "TaskDuration")?.value,
  screenshot: async ({ text }: Action) => {
    // Colours and layout follow a change some frames later, so wait for two alike.
    const take = (): Promise<Buffer> => page.screenshot({ path: text, animations: "disabled" });
    let previous = await take();
    for (let tries = 0; tries < 10; tries++) {
      const next = await take();
      if (next.equals(previous)) break;
      previous = next;
    }
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const action: Action = JSON.parse(line);
  try {
    console.log(JSON.stringify({ value: await verbs[action.verb](action) }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await browser.close();
