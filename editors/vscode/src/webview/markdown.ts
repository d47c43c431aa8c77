import hljs from "highlight.js/lib/common";
import markdownIt from "markdown-it";
import { el, host, iconButton } from "./dom";

/** Highlighting is not linear for every grammar, so longer code stays plain. */
const highlightLimit = 20_000;
const linkLimit = 300;
const extensions =
  "go|mod|rs|py|ts|tsx|js|jsx|mjs|java|kt|c|h|cc|cpp|hpp|cs|rb|php|lua|sh|md|json|toml|ya?ml|html|css|sql|txt";
const position = String.raw`:\d+(?::\d+|-\d+)?`;
const fileInCode = new RegExp(
  String.raw`^[\p{L}\p{N}_./\\@-]+\.(?:(?:${extensions})(?:${position})?|\w+${position})$`,
  "u",
);
const fileInProse = new RegExp(String.raw`(?<![^\s(])([\p{L}\p{N}_./-]{1,200}\.(?:${extensions})${position})`, "u");

// With HTML off, markdown-it escapes all of the text. Links get no href and images no
// element, so that nothing can be fetched; the content policy stands behind that.
const markdown = markdownIt({ html: false, linkify: true });
const escapeHtml = markdown.utils.escapeHtml;
const link = (target: string): string =>
  `<a role="link" tabindex="0" data-target="${escapeHtml(target)}" title="${escapeHtml(target)}">`;

markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
markdown.core.ruler.push("align", ({ tokens }) => {
  for (const token of tokens) {
    const style = token.attrGet("style");
    if (style) token.attrs = [["class", String(style).replace("text-align:", "align-")]];
  }
});
const { rules } = markdown.renderer;
rules.link_open = (tokens, at) => {
  const href = String(tokens[at]?.attrGet("href") ?? "");
  return link(/^https?:/i.test(href) ? href : markdown.normalizeLinkText(href));
};
rules.image = (tokens, at) =>
  `${link(String(tokens[at]?.attrGet("src") ?? ""))}[image: ${escapeHtml(tokens[at]?.content ?? "")}]</a>`;
rules.code_inline = (tokens, at) => {
  const text = tokens[at]?.content ?? "";
  const code = `<code>${escapeHtml(text)}</code>`;
  return text.length < linkLimit && fileInCode.test(text) ? `${link(text)}${code}</a>` : code;
};
rules.text = (tokens, at) =>
  (tokens[at]?.content ?? "")
    .split(fileInProse)
    .map((part, index) => (index % 2 ? `${link(part)}${escapeHtml(part)}</a>` : escapeHtml(part)))
    .join("");
rules.fence = rules.code_block = (tokens, at) => {
  const code = tokens[at]?.content.replace(/\n$/, "") ?? "";
  const language = tokens[at]?.info.trim().split(/[\s:]/)[0] ?? "";
  const known = code.length < highlightLimit && hljs.getLanguage(language);
  const html = known ? hljs.highlight(code, { language, ignoreIllegals: true }).value : escapeHtml(code);
  return `<div class="code"><pre tabindex="0"><code>${html}</code></pre></div>`;
};

/**
 * Markdown that grows at its end. Finished blocks are drawn once. The last is drawn again as
 * it grows, but never for more than a tenth of the time, however long it gets.
 */
export class Markdown {
  readonly element = el("div", "markdown");
  private source = "";
  private tail = "";
  private tailNodes: ChildNode[] = [];
  private definitions = {};
  private notBefore = 0;
  private timer: number | undefined;

  get length(): number {
    return this.source.length;
  }

  append(text: string): void {
    this.source += text;
    this.tail += text;
    const wait = this.notBefore - performance.now();
    if (wait <= 0) this.draw();
    else this.timer ??= setTimeout(() => this.draw(), wait);
  }

  cut(count: number): void {
    this.source = this.tail = this.source.slice(0, this.source.length - count);
    this.element.replaceChildren();
    this.draw();
  }

  finish(): void {
    if (this.timer !== undefined) this.draw();
    const copy = iconButton("copy", "Copy as Markdown", { type: "copy", text: this.source });
    if (this.source.trim()) this.element.append(el("div", "hover-tools", copy));
  }

  private draw(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const start = performance.now();
    const lines = this.tail.split(/\r\n?|\n/);
    // A definition whose line is incomplete must not be remembered.
    const scope = structuredClone(this.definitions);
    const tokens = markdown.parse(this.tail, scope);
    // Until its first line is whole, a block may yet turn out to belong to the one before.
    const last = tokens.findLastIndex(({ level, map }) => level === 0 && map && map[0] < lines.length - 1);
    const [finished, growing] = [tokens.slice(0, Math.max(0, last)), tokens.slice(Math.max(0, last))];
    if (finished.length > 0) {
      const firstLine = growing[0]?.map?.[0] ?? 0;
      this.tail = this.tail.slice(offsetOfLine(this.tail, firstLine));
      markdown.parse(lines.slice(0, firstLine).join("\n"), this.definitions);
    }
    for (const node of this.tailNodes) node.remove();
    this.element.append(fragment(markdown.renderer.render(finished, markdown.options, scope)));
    const rest = fragment(markdown.renderer.render(growing, markdown.options, scope));
    this.tailNodes = [...rest.childNodes];
    this.element.append(rest);
    if (this.element.isConnected) void this.element.offsetHeight; // layout is part of the cost
    const end = performance.now();
    this.notBefore = end + 9 * (end - start);
  }
}

function offsetOfLine(text: string, line: number): number {
  const breaks = /\r\n?|\n/g;
  for (let passed = 0; passed < line; passed++) breaks.test(text);
  return breaks.lastIndex;
}

function fragment(html: string): DocumentFragment {
  const template = document.createElement("template");
  template.innerHTML = html;
  for (const block of template.content.querySelectorAll(".code")) {
    const text = block.textContent ?? "";
    const copy = iconButton("copy", "Copy", { type: "copy", text });
    block.append(
      el("div", "hover-tools", copy, iconButton("insert", "Insert at the cursor", { type: "insert", text })),
    );
  }
  return template.content;
}

export function followLinks(root: HTMLElement): void {
  const follow = ({ target }: Event): void => {
    const destination = target instanceof Element && target.closest<HTMLElement>("a[data-target]")?.dataset.target;
    if (destination) host.postMessage({ type: "openLink", target: destination });
  };
  root.addEventListener("click", follow);
  root.addEventListener("keydown", (event) => event.key === "Enter" && follow(event));
}
