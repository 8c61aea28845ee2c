import { InvalidArgumentError } from 'commander';

/** A parser of whole numbers, which refuses with `advice`. `form` may allow one character before the digits. */
export function wholeNumber(advice: string, form = /^\d+$/): (text: string) => number {
  return (text) => {
    if (!form.test(text)) throw new InvalidArgumentError(advice);
    return Number(text.replace(/^\D/, ''));
  };
}

/** The parser of an option that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
