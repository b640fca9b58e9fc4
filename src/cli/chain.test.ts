import { Command } from 'commander';
import { expect, onTestFinished, test } from 'vitest';
import { tokenFor } from '../../test-support/aws-token.js';
import { outcomeOf } from '../../test-support/chain.js';
import { scratchFile } from '../../test-support/scratch.js';
import { Parts } from '../core/parts.js';
import { startSts } from '../sandbox/sts/server.js';
import { addMethodFlags, startChain } from './chain.js';

test.each([
  [[], undefined, 'mapping-entry-dead'],
  [['--aws-lenient-mappings'], undefined, 'accepted'],
  [[], true, 'accepted'],
  [['--aws-lenient-mappings=false'], true, 'mapping-entry-dead'],
])('a role with a path, given %j and the key %s: %s', async (args, lenientMappings, outcome) => {
  const parts = new Parts();
  onTestFinished(() => parts.close());
  const sts = parts.own(await startSts());
  const mapRoles = [{ rolearn: 'arn:aws:iam::111122223333:role/retired/Admin', username: 'admin' }];
  const config = JSON.stringify({ clusterID: 'demo', server: { mapRoles, lenientMappings } });
  const given = [`--aws-config=${scratchFile('config.json', config)}`, `--sts-endpoint=${sts.url}`];
  const command = addMethodFlags(new Command()).parse([...given, ...args], { from: 'user' });
  const { chain } = await startChain(command.opts(), { cluster: undefined, env: {} }, parts);
  const token = tokenFor(sts.credentialsFor('arn:aws:sts::111122223333:assumed-role/Admin/eve'));
  expect(outcomeOf(await chain.authenticateToken(token))).toBe(outcome);
});
