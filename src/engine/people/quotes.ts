// A quotation would carry a stranger's words into a prompt under a writer's name.
import { markOf, type Remark } from '../../model/talk.ts';
import { codeFences } from './slash-commands.ts';

const QUOTE = /^\s*>/;
const LEFT_OUT = '> (a quotation is left out)';

export function hasQuote(body: string): boolean {
  return linesOf(body).some((line) => QUOTE.test(line));
}

/** The remarks, with only those quoted lines that a trusted remark, or the text `beside` them, says in its own voice. */
export function withoutStrangersQuotes(remarks: Remark[], trusts: (remark: Remark) => boolean, beside = ''): Remark[] {
  if (!remarks.some(({ body }) => hasQuote(body))) return remarks;
  // What our own comments quote is an agent's answer.
  const own = remarks
    .filter(trusts)
    .flatMap(({ body }) => linesOf(body).filter((line) => markOf(body) !== undefined || !QUOTE.test(line)));
  const said = bare([beside, ...own].join(''));
  return remarks.map((remark) => {
    const isCode = codeFences();
    const lines = linesOf(remark.body)
      .map((line) => (isCode(line) || !QUOTE.test(line) || said.includes(bare(line)) ? line : LEFT_OUT))
      .filter((line, at, all) => line !== LEFT_OUT || all[at - 1] !== LEFT_OUT);
    return { ...remark, body: lines.join('\n') };
  });
}

function linesOf(body: string): string[] {
  return body.split(/\r\n?|\n/);
}

/** A forge makes a quotation from the page, so its spacing and emphasis may differ from what was typed. */
function bare(text: string): string {
  return text.replace(/[\s>*_`\\\u2060]/g, '');
}
