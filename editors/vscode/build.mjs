import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const shared = { bundle: true, minify: true, metafile: true, outdir: "dist", logLevel: "warning" };

await rm("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({ ...shared, entryPoints: ["src/extension.ts"], platform: "node", target: "node20", external: ["vscode"] }),
  build({ ...shared, entryPoints: { chat: "src/webview/main.ts" }, target: "chrome120", loader: { ".ttf": "file" } }),
]);

// The bundles hold other people's code, so their licences ship beside them.
const inputs = results.flatMap((result) => Object.keys(result.metafile.inputs));
const folders = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
let notices = "";
for (const folder of [...folders].sort()) {
  for (const name of (await readdir(folder)).filter((name) => /^licen[cs]e/i.test(name))) {
    notices += `== ${folder.split("node_modules/").pop()} ==\n\n${await readFile(`${folder}/${name}`, "utf8")}\n\n`;
  }
}
await writeFile("dist/third-party-notices.txt", notices);
