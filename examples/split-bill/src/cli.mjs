import { split } from './split.mjs';

const [amount, people] = process.argv.slice(2).map(Number);
const shares = split(Math.round(amount * 100), people);
console.log(shares.map((cents) => (cents / 100).toFixed(2)).join(' '));
