// The simulator and the table of gates, for one bundle in which gates.mjs can edit the table.
export { GATES } from '../../src/engine/gates/table.ts';
export { simulate } from './simulate.ts';
