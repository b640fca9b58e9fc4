// The same token files and PEM bundles go to kube-apiserver 1.34 and to our readers.
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { parseTokenFile } from '../src/authn/methods/token-file/rows.js';
import { silentLogger } from '../src/core/log.js';
import { kubernetesKeyId, parseServiceAccountKeys } from '../src/pki/signing-keys.js';
import { issue } from '../test-support/certificates.js';
import { chainWith } from '../test-support/chain.js';
import { send } from '../test-support/https.js';
import { scratchFile } from '../test-support/scratch.js';
import { startTestCluster } from './support/cluster.js';
import { describeWith } from './support/programs.js';

const latin1 = (text) => Buffer.from(text, 'latin1');
const joined = (parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

/** Ways of saving a file that must not change what it says. */
const SAVED_AS = {
  'a BOM': (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'UTF-16LE': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

const CLEAN_ROWS = 'first,ada,1,"g1,g2"\nsecond,jörg,2\nthird,cy,3,g3\n';

/** Rows of random pieces, of which only those that we accept can share a file. */
const RANDOM_ROWS = fc
  .sample(
    fc.array(fc.constantFrom(...'aa,,,"" \t\r\0#\\\'é\u00a0\u2028\ufeff', '""', '","'), {
      maxLength: 9,
      minLength: 2,
    }),
    { seed: 1, numRuns: 1500 },
  )
  .map((pieces, n) => [`r${n}`, `${n % 2 ? `"r${n}"` : `r${n}`},u${pieces.join('')}\n`])
  .filter(([, row]) => isAccepted(row));

function isAccepted(text) {
  try {
    return parseTokenFile(text, 'tokens.csv', silentLogger).size > 0;
  } catch {
    return false;
  }
}

const ODD_ROWS = [
  ['after-1252', latin1('# Zoë,old,row\nafter-1252,dee,4\n')],
  ['late-1252', latin1('late-1252,eve,5,g,Zoë\n')],
  ['blank-crlf', '\r\n\r\nblank-crlf,fay,6\r\n'],
  ['all-quoted', '"all-quoted","gus","7","g1"\n'],
  ['single', "single,'hal',8,'g1,g2'\n"],
  ['curly', 'curly,ivy,9,“g1,g2”\n'],
  ['backslash', 'backslash,jo\\,10,g\\,h\n'],
  ...RANDOM_ROWS,
  ['last-cr', 'last-cr,kim,11,g1\r'],
];

/** Layouts of one PEM block, and whether kube-apiserver reads it. */
const LAYOUTS = [
  ['plain', true, (pem) => pem],
  ['with CRLF', true, SAVED_AS.CRLF],
  ['after a Windows-1252 comment', true, (pem) => latin1(`# Zoë's CA\n${pem}`)],
  ["after OpenSSL's text", true, (pem) => `Bag Attributes\n  friendlyName: "x\n${pem}`],
  ['with trailing blanks', true, (pem) => pem.replaceAll('\n', ' \t\n')],
  ['with blank lines', true, (pem) => pem.replaceAll('\n', '\n\n')],
  ['with its base64 indented', true, (pem) => pem.replace(/^(?=[^-\n])/gm, '  ')],
  ['with its base64 on one line', true, (pem) => pem.replace(/(?<!-)\n(?!-)/g, '')],
  ['indented', false, (pem) => pem.replace(/^(?=.)/gm, '  ')],
  ['with its END line indented', false, (pem) => pem.replace('-----END', ' $&')],
  ['commented out', false, (pem) => pem.replace(/^(?=.)/gm, '# ')],
  ['with only its BEGIN line commented out', false, (pem) => `#${pem}`],
  ['in quotes', false, (pem) => `"${pem.trim()}"\n`],
  ['with a stray quote at its end', false, (pem) => `${pem.trim()}"\n`],
  ['with a stray quote inside', false, (pem) => pem.replace('\n', '\n"')],
  ['with a comment after BEGIN', false, (pem) => pem.replace('\n', ' # ours\n')],
  ['with a no-break space inside', false, (pem) => pem.replace('\n', '\n\u00a0')],
  ['with a form feed inside', false, (pem) => pem.replace('\n', '\n\f')],
  ['with lone CRs', false, (pem) => `${pem.replaceAll('\n', '\r')}\n`],
  ['with CR CR LF', false, (pem) => pem.replaceAll('\n', '\r\r\n')],
  ['on one line', false, (pem) => `${pem.replaceAll('\n', ' ')}\n`],
  ['with escaped line ends', false, (pem) => `${pem.replaceAll('\n', '\\n')}\n`],
  ['joined to a copy of itself', false, (pem) => pem.trim() + pem],
  ['with no END line', false, (pem) => pem.replace(/-----END.*\n/, '')],
  ['with another END line', false, (pem) => pem.replace('END ', 'END X')],
  ['with too much padding', false, (pem) => pem.replace('\n-----END', '=$&')],
];
const CA_LAYOUTS = [
  ...LAYOUTS,
  ['with a header', false, (pem) => pem.replace('\n', '\nName: ours\n\n')],
  ['as a TRUSTED CERTIFICATE', false, (pem) => pem.replace(/CERT/g, 'TRUSTED CERT')],
];

const ec = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
const rsa = () => generateKeyPairSync('rsa', { modulusLength: 2048 });

describeWith(['etcd', 'kubernetes-1.34'], 'files beside kube-apiserver', (programs) => {
  const tokenAuthFile = scratchFile(
    'tokens.csv',
    joined([CLEAN_ROWS, ...ODD_ROWS.map((it) => it[1])]),
  );
  const keys = [];
  let cluster, keyFile;
  beforeAll(async () => {
    const add = (title, { publicKey }, text) =>
      keys.push({ title, kid: kubernetesKeyId(publicKey), text });
    for (const [title, , layOut] of LAYOUTS) {
      const pair = ec();
      add(title, pair, layOut(pair.publicKey.export({ type: 'spki', format: 'pem' })));
    }
    for (const [make, half, type] of [
      [rsa, 'publicKey', 'spki'],
      [rsa, 'publicKey', 'pkcs1'],
      [rsa, 'privateKey', 'pkcs1'],
      [rsa, 'privateKey', 'pkcs8'],
      [ec, 'privateKey', 'sec1'],
      [ec, 'privateKey', 'pkcs8'],
    ]) {
      const pair = make();
      add(`${make.name} ${half} ${type}`, pair, pair[half].export({ type, format: 'pem' }));
    }
    keyFile = scratchFile('sa.pem', joined(keys.map(({ text }) => text)));
    const flags = [`--token-auth-file=${tokenAuthFile}`, `--service-account-key-file=${keyFile}`];
    cluster = await startTestCluster(programs, { flags });
  });
  afterAll(() => cluster?.close());

  /** Who kube-apiserver takes the holder of a token or a certificate for. */
  async function kubeUser({ token, cert, key }) {
    const { status, body } = await send(
      `${cluster.url}/apis/authentication.k8s.io/v1/selfsubjectreviews`,
      {
        ...{ ca: cluster.ca.cert, cert, key, method: 'POST' },
        headers: {
          'content-type': 'application/json',
          ...(token && { authorization: `Bearer ${token}` }),
        },
        body: '{"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"}',
      },
    );
    expect([201, 401]).toContain(status);
    return status === 201 ? { uid: '', extra: {}, ...JSON.parse(body).status.userInfo } : undefined;
  }
  const tokenUser = async (chain, token) => (await chain.authenticateToken(token)).user;
  const certificateUser = async (chain, { certificates }) =>
    (await chain.authenticateRequest(new Request('https://service.test/'), { certificates })).user;

  test('each odd row of a token file gives the same user', async () => {
    const chain = await chainWith({ tokenAuthFile });
    expect(RANDOM_ROWS.length).toBeGreaterThan(200);
    for (const [token, row] of ODD_ROWS) {
      const expected = await kubeUser({ token });
      expect(expected, JSON.stringify(row)).toBeDefined();
      expect(await tokenUser(chain, token), JSON.stringify(row)).toEqual(expected);
    }
  });

  test.each(Object.entries(SAVED_AS))(
    'a token file in %s reads as the clean one',
    async (_, save) => {
      const chain = await chainWith({ tokenAuthFile: scratchFile('tokens.csv', save(CLEAN_ROWS)) });
      for (const token of ['first', 'second', 'third']) {
        expect(await tokenUser(chain, token)).toEqual((await kubeUser({ token })) ?? 'a user');
      }
    },
  );

  test('the same keys of a ServiceAccount key file count', async () => {
    const published = (
      await cluster.admin.call('GET', '/openid/v1/jwks', { headers: { accept: '*/*' } })
    ).keys;
    const ours = parseServiceAccountKeys(readFileSync(keyFile, 'utf8'), keyFile, () => {});
    const titlesOf = (found) =>
      keys.filter(({ kid }) => found.some((it) => it.kid === kid)).map(({ title }) => title);
    expect(titlesOf(published)).toContain('plain');
    expect(titlesOf(ours)).toEqual(titlesOf(published));
  });

  describe('a client CA', () => {
    const cases = new Map();
    beforeAll(async () => {
      for (const [title, , layOut] of CA_LAYOUTS) {
        const ca = await issue(undefined, title, { ca: true });
        cases.set(title, { ca, text: layOut(ca.alone), client: await issue(ca, 'cy') });
      }
      // kube-apiserver reloads this file by itself.
      writeFileSync(
        cluster.files.ca,
        joined([cluster.ca.cert, ...[...cases.values()].map(({ text }) => text)]),
      );
      const { client } = cases.get('plain');
      await vi.waitFor(async () => expect(await kubeUser(client)).toBeDefined(), {
        timeout: 80_000,
        interval: 200,
      });
    });

    test.each(CA_LAYOUTS)('%s is trusted by both: %s', async (title, isTrusted) => {
      const { client } = cases.get(title);
      const expected = await kubeUser(client);
      expect(!!expected).toBe(isTrusted);
      const chain = await chainWith({ clientCaFile: cluster.files.ca });
      expect(await certificateUser(chain, client)).toEqual(expected);
    });

    test.each(Object.entries(SAVED_AS))('in %s reads as the clean one', async (_, save) => {
      const { ca, client } = cases.get('plain');
      const chain = await chainWith({ clientCaFile: scratchFile('ca.crt', save(ca.alone)) });
      expect(await certificateUser(chain, client)).toEqual((await kubeUser(client)) ?? 'a user');
    });
  });

  // These come last, since they leave kube-apiserver stopped.
  describe('neither starts', () => {
    async function kubeFault() {
      await cluster.apiServer.stop();
      const error = await cluster.apiServer.start().catch((it) => it);
      expect(error).toBeInstanceOf(Error);
      return error.message;
    }

    test.each([
      ['a comment', '# ada left', /at least 3 columns/],
      ['a line of blanks', ' \t', /at least 3 columns/],
      ['semicolons', 'b;bob;2', /at least 3 columns/],
      ['a quote inside a value', 'b,b"ob,2', /line 2.*bare /],
      ['a blank before a quote', 'b,bob,2, "g1,g2"', /line 2.*bare /],
      ['a blank after a quote', 'b,bob,2,"g1,g2" ', /line 2.*extraneous or missing /],
      ['an unclosed quote', 'b,bob,2,"g1', /line 2.*extraneous or missing /],
    ])('with %s in the token file', async (_, row, fault) => {
      writeFileSync(tokenAuthFile, `a,ada,1\n${row}\nc,cy,3\n`);
      expect(await kubeFault()).toMatch(fault);
      await expect(chainWith({ tokenAuthFile })).rejects.toThrow('tokens.csv:2: ');
    });

    test.each([
      ['a damaged certificate', (pem) => pem + pem.replace(/\n..../, '\nAAAA'), /x509: /],
      ['only an indented certificate', (pem) => pem.replace(/^(?=.)/gm, ' '), /any valid/],
    ])('with %s in the client CA file', async (_, damage, fault) => {
      writeFileSync(tokenAuthFile, CLEAN_ROWS);
      writeFileSync(cluster.files.ca, damage(cluster.ca.cert));
      expect(await kubeFault()).toMatch(fault);
      await expect(chainWith({ clientCaFile: cluster.files.ca })).rejects.toThrow(/ca.crt:\d+: /);
    });
  });
});
