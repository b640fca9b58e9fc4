// `npm run bench -- [NAME...] [--go PATH] [--aws-eks-token DIR] [--aws-provider DIR]`
import { readdirSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { printReport } from './support/report.js';

const path = { type: 'string' };
const { values: peers, positionals: wanted } = parseArgs({
  allowPositionals: true,
  options: { go: path, 'aws-eks-token': path, 'aws-provider': path },
});

const rows = [];
for (const file of readdirSync(new URL('.', import.meta.url))) {
  const name = /^(.+)\.bench\.js$/.exec(file)?.[1];
  if (!name || (wanted.length > 0 && !wanted.includes(name))) continue;
  console.error(`Running ${name}`);
  const { bench } = await import(`./${file}`);
  rows.push(...(await bench(peers)).map((row) => ({ bench: name, ...row })));
}
process.exit(printReport(rows) ? 0 : 1);
