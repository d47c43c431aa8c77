import type { FileDiff, Hunk } from "./protocol";

/** A file as it would be with some of its hunks, and the line (from 0) at which each hunk then stands. */
export interface Outcome {
  text: string;
  places: { hunk: Hunk; line: number }[];
}

export function outcome(file: FileDiff, rejected: ReadonlySet<string>): Outcome {
  const before = lines(file.before);
  const after = lines(file.after);
  const pieces: string[][] = [];
  const places: Outcome["places"] = [];
  let copied = 0;
  let shift = 0;
  for (const hunk of file.hunks ?? []) {
    places.push({ hunk, line: hunk.oldStart - 1 + shift });
    if (rejected.has(hunk.id)) continue;
    pieces.push(
      before.slice(copied, hunk.oldStart - 1),
      after.slice(hunk.newStart - 1, hunk.newStart - 1 + hunk.newLines),
    );
    copied = hunk.oldStart - 1 + hunk.oldLines;
    shift += hunk.newLines - hunk.oldLines;
  }
  const text = places.length > 0 ? [...pieces, before.slice(copied)].flat().join("") : (file.after ?? "");
  return { text, places };
}

/** Both sides of a file. Where the server sent only a unified diff, they hold the lines that it shows. */
export function sides(file: FileDiff): { before: string; after: string } {
  if (file.before !== undefined || file.after !== undefined) {
    return { before: file.before ?? "", after: file.after ?? "" };
  }
  const body = diffBody(file.diff);
  const side = (marks: string): string =>
    body
      .filter((line) => marks.includes(line.charAt(0)))
      .map((line) => (line.startsWith("@") ? line : line.slice(1)))
      .join("");
  return { before: side("@ -"), after: side("@ +") };
}

/** The lines of a unified diff without its header. */
export function diffBody(diff: string): string[] {
  const all = lines(diff);
  const first = all.findIndex((line) => line.startsWith("@@"));
  return all.slice(Math.max(0, first));
}

export function hunkIds(files: FileDiff[] | null | undefined): string[] {
  return (files ?? []).flatMap((file) => file.hunks ?? []).map((hunk) => hunk.id);
}

function lines(text: string | undefined): string[] {
  return text ? text.split(/(?<=\n)/) : [];
}
