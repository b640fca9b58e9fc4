import {
  appendFileSync,
  mkdirSync,
  renameSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  accepted,
  crlOf,
  HEADER,
  holderOf,
  newCa,
  newClient,
} from '../../../test-support/revocation.js';
import { scratchDir, scratchFile } from '../../../test-support/scratch.js';
import { Sources } from '../../config/sources.js';
import { silentLogger } from '../../core/log.js';
import { Metrics } from '../../http/server/metrics.js';
import { listOf, startScriptedApi } from '../../kube/api-server.fixture.js';
import { addRevocationGauges } from './metrics.js';
import { watchRevocations } from './revocations.js';

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

async function watch(options) {
  const revocations = await watchRevocations(options);
  onTestFinished(revocations.close);
  const codeFor = (verdict) => revocations.check(verdict)?.reason.code;
  return { revocations, codeFor, fault: () => revocations.sources[0].fault ?? '' };
}

test('follows a file, and lifts nothing while it is broken, empty or gone', async () => {
  const file = scratchFile('list', HEADER);
  const { revocations, codeFor, fault } = await watch({ file });
  const seen = [];
  revocations.onChange(() => seen.push(codeFor(accepted())));
  appendFileSync(file, 'user alice\n');
  await eventually(() => expect(seen).toEqual(['revoked']));

  for (const [damage, expected] of [
    [() => writeFileSync(file, `${HEADER}oops\n`), 'list:2: an entry starts with'],
    [() => writeFileSync(file, ''), 'the list is empty'],
    [() => rmSync(file), 'no such file'],
  ]) {
    damage();
    await eventually(() => expect(fault()).toContain(expected));
    expect(codeFor(accepted())).toBe('revoked');
  }
  renameSync(scratchFile('next', HEADER), file);
  await eventually(() => expect([codeFor(accepted()), fault()]).toEqual([undefined, '']));
});

test.each([
  ['a mistyped line', `${HEADER}usr eve\nuser bob\n`],
  ['no header', 'user bob\n'],
  [
    'an appended line in UTF-16',
    Buffer.concat([Buffer.from(`${HEADER}user bob\n`), Buffer.from('user eve', 'utf16le')]),
  ],
])('in a version with %s, the other lines apply at once', async (_, text) => {
  const file = scratchFile('list', `${HEADER}user alice\n`);
  const sources = new Sources(silentLogger);
  const { revocations, codeFor } = await watch({ file, sources });
  const codes = () => ['alice', 'bob', 'cy'].map((name) => codeFor(accepted({}, name)));
  const seen = [];
  revocations.onChange(() => seen.push(codes()));
  writeFileSync(file, text);
  await eventually(() => expect(seen).toEqual([['revoked', 'revoked', undefined]]));
  expect(sources.states).toMatchObject([{ kind: 'revocation-file', fault: expect.any(String) }]);
  writeFileSync(file, `${HEADER}user cy\n`);
  await eventually(() => expect(codes()).toEqual([undefined, undefined, 'revoked']));
  expect(sources.states[0].fault).toBeUndefined();
});

test.each([
  ['is over the limit of', (file) => truncateSync(file, 257 << 20)],
  [
    'is over 16 MiB in UTF-16',
    (file) => writeFileSync(file, `\ufeff${'\n'.repeat(9 << 20)}`, 'utf16le'),
  ],
  [
    'has over 5000000 lines',
    (file) => writeFileSync(file, `oops${'\n'.repeat(5_000_001)}`),
    ':1: ',
  ],
  ['is a folder', (file) => [rmSync(file), mkdirSync(file)]],
])(
  'no credential passes once the list %s, until it is whole',
  async (cause, damage, logged = cause) => {
    const file = scratchFile('list', `${HEADER}user alice\n`);
    const { revocations, codeFor, fault } = await watch({ file });
    const state = () => [codeFor(accepted()), codeFor(accepted({}, 'bob')), revocations.ready];
    damage(file);
    await eventually(() => expect(fault()).toContain(logged));
    expect(state()).toEqual(['revoked', 'revocations-unavailable', false]);
    rmSync(file, { recursive: true });
    await eventually(() => expect(fault()).toContain('no such file'));
    expect(state()).toEqual(['revoked', 'revocations-unavailable', false]);
    writeFileSync(file, HEADER);
    await eventually(() => expect(state()).toEqual([undefined, undefined, true]));
  },
);

test("reads a list and a CRL as PowerShell's `>` writes them", async () => {
  const ca = await newCa('ca');
  const client = await newClient(ca);
  const saved = (text) =>
    scratchFile('file', Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'));
  const { codeFor } = await watch({
    file: saved(`${HEADER}user zoë\n`),
    crlFiles: [saved(await crlOf(ca, [client]))],
    clientCaFile: saved(ca.cert),
  });
  expect(codeFor(accepted({}, 'zoë'))).toBe('revoked');
  expect(codeFor(holderOf(client, ca))).toBe('certificate-revoked');
});

test('tells every listener, though one throws', async () => {
  const file = scratchFile('list', HEADER);
  const { revocations, fault } = await watch({ file });
  const told = vi.fn();
  revocations.onChange(() => JSON.parse('oops'));
  revocations.onChange(told);
  appendFileSync(file, 'user alice\n');
  await eventually(() => expect(told).toHaveBeenCalled());
  expect(fault()).toBe('');
});

test('follows a CRL, and keeps it when a forgery replaces it', async () => {
  const ca = await newCa('ca');
  const client = await newClient(ca);
  const file = scratchFile('crl', await crlOf(ca, []));
  const { codeFor, fault } = await watch({
    crlFiles: [file],
    clientCaFile: scratchFile('ca', ca.cert),
  });
  const verdict = holderOf(client, ca);
  expect(codeFor(verdict)).toBeUndefined();
  writeFileSync(file, await crlOf(ca, [client]));
  await eventually(() => expect(codeFor(verdict)).toBe('certificate-revoked'));
  writeFileSync(file, await crlOf(await newCa('ca'), []));
  await eventually(() => expect(fault()).toContain('signature does not verify'));
  expect(codeFor(verdict)).toBe('certificate-revoked');
});

test('until its ConfigMap has been read, nothing is let in', async () => {
  let items;
  const { client } = await startScriptedApi(({ searchParams }, response) => {
    if (!items) response.writeHead(503).end('{}');
    else if (!searchParams.has('watch')) response.end(listOf(items));
  });
  const metadata = { namespace: 'a', name: 'b' };
  const { revocations, codeFor, fault } = await watch({ configMap: metadata, cluster: client });
  await eventually(() => expect(fault()).toContain('503'));
  expect(revocations.ready).toBe(false);
  expect(revocations.check(accepted())).toMatchObject({
    kind: 'unavailable',
    reason: { code: 'revocations-unavailable' },
  });
  items = [{ metadata, data: { revocations: `${HEADER}user bob\n` } }];
  await eventually(() => expect(revocations.ready).toBe(true));
  expect([codeFor(accepted()), codeFor(accepted({}, 'bob'))]).toEqual([undefined, 'revoked']);
});

test('a ConfigMap that is broken, binary or deleted adds what parses and lifts nothing', async () => {
  const metadata = { namespace: 'a', name: 'b' };
  let stream;
  const { client } = await startScriptedApi(({ searchParams }, response) => {
    if (searchParams.has('watch')) stream = response;
    else response.end(listOf([{ metadata, data: { revocations: `${HEADER}user alice\n` } }]));
  });
  const { codeFor, fault } = await watch({ configMap: metadata, cluster: client });
  const revoked = () => ['alice', 'bob', 'cy'].filter((it) => codeFor(accepted({}, it))).join();
  await eventually(() => expect(stream).toBeDefined());
  const binary = Buffer.from(`${HEADER}user cy # Zoë`, 'latin1').toString('base64');
  for (const [type, fields, names, message] of [
    ['MODIFIED', { data: { revocations: `${HEADER}oops\nuser bob` } }, 'alice,bob', /a\/b:2: /],
    ['MODIFIED', { data: {} }, 'alice,bob', /has no key/],
    ['DELETED', {}, 'alice,bob', /does not exist/],
    ['ADDED', { binaryData: { revocations: binary } }, 'cy', /^$/],
  ]) {
    stream.write(`${JSON.stringify({ type, object: { metadata, ...fields } })}\n`);
    await eventually(() => expect(fault()).toMatch(message));
    expect(revoked()).toBe(names);
  }
});

test('a list or CRL that is too large for the container is refused', async () => {
  const limit = vi.spyOn(process, 'constrainedMemory').mockReturnValue(12 << 20);
  onTestFinished(() => limit.mockRestore());
  const [large, clientCaFile] = [scratchFile('large', '#'.repeat(3 << 20)), scratchFile('ca', '')];
  const long = Array.from({ length: 24_577 }, (_, index) => `user u${index}\n`).join('');
  for (const [options, message] of [
    [{ file: large }, 'is over the limit of 2 MiB'],
    [{ crlFiles: [large], clientCaFile }, 'is over the limit of 1 MiB'],
    [{ file: scratchFile('list', HEADER + long) }, 'memory has room for 24576 of its entries'],
  ]) {
    await expect(watchRevocations(options)).rejects.toThrow(message);
  }
});

test('does not start without its lists', async () => {
  const huge = scratchFile('huge', '');
  truncateSync(huge, 257 << 20);
  for (const [options, code] of [
    [{ file: `${scratchDir()}/none` }, 'file-unreadable'],
    [{ file: '' }, 'file-unreadable'],
    [{ file: scratchDir() }, 'file-unreadable'],
    [{ file: scratchFile('list', 'oops') }, 'file-invalid'],
    [{ file: huge }, 'file-too-large'],
    [{ crlFiles: ['crl'] }, 'usage'],
    [{ configMap: { namespace: 'a', name: 'b' } }, 'usage'],
  ]) {
    await expect(watchRevocations(options)).rejects.toMatchObject({ code });
  }
});

test('a refusal says when memory has set the limit', async () => {
  const memory = vi.spyOn(process, 'constrainedMemory').mockReturnValue(6 << 20);
  onTestFinished(() => memory.mockRestore());
  const file = scratchFile('list', HEADER);
  const logger = { ...silentLogger, error: vi.fn() };
  await watch({ file, logger });
  truncateSync(file, 2 << 20);
  const fault = `${file}: is over the limit of 1 MiB, which memory sets; raise the memory limit`;
  await expect(watch({ file })).rejects.toThrow(fault);
  await eventually(() =>
    expect(logger.error).toHaveBeenCalledWith('revocations not loaded', { source: file, fault }),
  );
});

test.each([
  [undefined, ['aws-arn [scrubbed]', 'aws-access-key [scrubbed]', 'user [scrubbed]']],
  [['111122223333'], ['aws-arn [scrubbed]', 'aws-access-key [scrubbed]', 'user [scrubbed]']],
  [
    [],
    [
      'aws-arn aws:111122223333:role/a',
      'aws-access-key EXAMPLEKEY',
      'user arn:aws:iam::111122223333:role/A',
    ],
  ],
])('a reload logs who gained and lost, with the scrubbed accounts %j', async (accounts, named) => {
  const file = scratchFile('list', `${HEADER}user ada\nuser bob\n`);
  const logger = { ...silentLogger, info: vi.fn() };
  await watch({ file, logger, scrubbedAccounts: accounts && new Set(accounts) });
  const changes = () =>
    logger.info.mock.calls.filter(([message]) => message === 'access changed').map(([, it]) => it);
  const arn = 'arn:aws:iam::111122223333:role/A';
  const aws = `aws-arn ${arn}\naws-access-key EXAMPLEKEY\nuser ${arn}\n`;
  writeFileSync(file, `${HEADER}user bob\njwt-id 0123456789abcdef\n${aws}`);
  await eventually(() =>
    expect(changes()).toMatchObject([
      { gained: ['user ada'], lost: ['jwt-id 01234567…', ...named] },
    ]),
  );
  writeFileSync(file, `${HEADER}oops\nuser cy before 2027-01-01T00:00:00Z\n`);
  await eventually(() =>
    expect(changes()[1]).toMatchObject({
      gained: [],
      lost: ['user cy before 2027-01-01T00:00:00.000Z'],
    }),
  );
});

test("a gauge gives each CRL file's first expiry", async () => {
  const [one, other] = [await newCa('one'), await newCa('other')];
  const soon = Math.floor(Date.now() / 1000) + 600;
  const crls =
    (await crlOf(one, [])) + (await crlOf(other, [], { nextUpdate: new Date(soon * 1000) }));
  const crlFile = scratchFile('crl', crls);
  const clientCaFile = scratchFile('ca', one.cert + other.cert);
  const { revocations } = await watch({
    file: scratchFile('list', HEADER),
    crlFiles: [crlFile],
    clientCaFile,
  });
  const metrics = new Metrics({ states: [] });
  addRevocationGauges(metrics, () => revocations.sources);
  expect((await metrics.registry.metrics()).match(/^iamkube_crl_.*/gm)).toEqual([
    `iamkube_crl_next_update_timestamp_seconds{source="${crlFile}"} ${soon}`,
  ]);
});
