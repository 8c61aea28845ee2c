/**
 * The index of the first line after a Markdown file's front matter, or 0 if it has none. It is found by its shape and not
 * by a YAML parser, since many people's is not valid YAML, and a rule that opens a page is not front matter.
 */
export function frontMatterEnd(lines: readonly string[]): number {
  const start = lines.findIndex((line) => line.trim() !== '');
  const first = lines.findIndex((line, index) => index > start && !/^\s*(?:#|$)/.test(line));
  if (lines[start]?.trim() !== '---' || !/^["']?[\p{L}_][\p{L}\d_ -]*["']?:/u.test(lines[first] ?? '')) return 0;
  return lines.findIndex((line, index) => index > start && /^(?:---|\.\.\.)\s*$/.test(line)) + 1;
}

export function splitFrontMatter(text: string): { frontMatter: string; body: string } {
  const lines = text.split(/(?<=\n)/);
  const end = frontMatterEnd(lines);
  return { frontMatter: lines.slice(0, end).join(''), body: lines.slice(end).join('').trim() };
}
