import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli } from '../test-support/cli.js';
import { runManual, shellEnv } from '../test-support/manual.js';
import { run } from '../test-support/run.js';

const read = (page) => readFileSync(page, 'utf8');
const docs = readdirSync('docs', { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = [...readdirSync('.').filter((name) => name.endsWith('.md')), ...docs];
const anchorsOf = (page) =>
  read(page)
    .match(/^#+ .*/gm)
    .map((line) =>
      line
        .replace(/^#+ /, '')
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

test("the README's commands work, and it lists every page", async () => {
  expect(await runManual('README.md')).toMatchObject({ code: 0, stderr: '' });
  expect(docs.filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test.each(pages)('the links of %s lead somewhere', (page) => {
  const links = [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)/g)];
  const broken = links.filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

/** The files and folders that the code tour names, with `{a,b}` spelt out. */
const toured = [
  ...read('docs/background/architecture.md').matchAll(
    /`([a-z][\w/-]*\/)(?:\{([\w,-]+)\}|([\w-]+))?(\.ts)?`/g,
  ),
]
  .filter(([, folder]) => !/^(src|e2e|test-support|bench|deploy|dist|iamkube)\//.test(folder))
  .flatMap(([, folder, several, one = '', suffix = '']) =>
    (several ?? one).split(',').map((name) => folder + name + suffix),
  );

test('the files that the code tour names exist', () => {
  expect(toured.length).toBeGreaterThan(50);
  expect(toured.filter((path) => !existsSync(join('src', path)))).toEqual([]);
});

test('the code tour names every file of the folders that decide who gets in', () => {
  const deciding =
    /^(authn|aws-token\/verify|mapping|servers\/(proxy|token-review))\/.*(?<!\.test|\.fixture)\.ts$/;
  // These hold types or exports, report on a verdict that is already made, or run before any request.
  const bystanders =
    /\/(index|authenticator|audit|audit-events|metrics|state-files|diagnose|nearest-miss|index-findings|identity-mapper)\.ts$|^mapping\/upstream\.ts$/;
  const isNamed = (file) =>
    toured.some((path) => file === path || (/\/.+\/$/.test(path) && file.startsWith(path)));
  const files = readdirSync('src', { recursive: true }).filter((file) => deciding.test(file));
  expect(files.filter((file) => !isNamed(file) && !bystanders.test(file))).toEqual([]);
});

// Other tests run the `sh` blocks. These are the `bash` ones, and the examples of --help.
test('the commands that no test runs name only flags that exist', async () => {
  const text = pages.map(read).join('\n').replaceAll('\\\n', '');
  const blocks = text.match(/^(```bash|Examples:)\n.*?^```$/gms).join('\n');
  const lines = blocks.match(/(?<=^ *|\| )iamkube [a-z][^|>\n]*/gm).map((line) => line.split(/ +/));
  expect(lines.length).toBeGreaterThan(40);
  for (const [, ...words] of lines) {
    const { stdout } = await runCli(['completion', 'bash', '--words', '--', ...words, '', '--']);
    const flags = words.flatMap((word) => /^--[\w-]+/.exec(word) ?? []);
    expect(stdout.split('\n'), words.join(' ')).toEqual(expect.arrayContaining(flags));
  }
});

test('bash completes commands, flags and choices', async () => {
  const script = `source <(iamkube completion bash)
    try() { COMP_WORDS=(iamkube "$@"); COMP_CWORD=$#; _iamkube; echo "\${COMPREPLY[*]}"; }
    try irsa d; try eks get-token --cluster-n; try lint -o ''`;
  const { stdout } = await run('bash', ['--norc', '-c', script], { env: shellEnv() });
  expect(stdout).toBe('discovery delete\n--cluster-name\ntext json sarif\n');
});
