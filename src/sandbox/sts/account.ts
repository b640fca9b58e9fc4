import * as z from 'zod';
import { PARTITIONS } from '../../aws/partitions.js';
import { decode } from '../../files/schema.js';
import { parseYaml } from '../../files/yaml.js';
import { quote } from '../../verdict/quote.js';

const named = {
  name: z.string().regex(/^[\w+=,.@-]{1,64}$/, 'expected 1 to 64 letters, digits or _+=,.@-'),
  path: z
    .string()
    .regex(/^\/([!-~]+\/)?$/, 'expected a path such as /team/')
    .default('/'),
};
const userSchema = z.strictObject({
  ...named,
  accessKeyId: z.string().regex(/^\w{1,128}$/, 'expected letters and digits'),
  secretAccessKey: z.string().min(1),
});
const roleSchema = z.strictObject({
  ...named,
  maxSessionDuration: z.coerce.number().int().min(3600).max(43_200).default(3600),
});
const accountSchema = z.strictObject({
  account: z.string().regex(/^\d{12}$/, 'expected 12 digits'),
  partition: z.enum(PARTITIONS.map(({ id }) => id)).default('aws'),
  users: z.array(userSchema).default([]),
  roles: z.array(roleSchema).default([]),
});

/** The pretend AWS account that the sandbox serves. */
export type Account = z.output<typeof accountSchema>;
export type User = z.output<typeof userSchema>;
export type Role = z.output<typeof roleSchema>;

export function parseAccount(text: string, source: string): Account {
  const file = parseYaml(text, source, { scalarsAsText: true });
  const account = decode(file, accountSchema);
  const unique = (list: string, key: string, values: string[]): void => {
    const seen = new Set<string>();
    for (const [index, value] of values.entries()) {
      if (seen.has(value)) throw file.errorAt([list, index, key], `${quote(value)} appears twice`);
      seen.add(value);
    }
  };
  unique(
    'users',
    'accessKeyId',
    account.users.map(({ accessKeyId }) => accessKeyId),
  );
  unique(
    'roles',
    'name',
    account.roles.map(({ name }) => name),
  );
  return account;
}

export function arnOf(
  account: Account,
  type: 'user' | 'role',
  { path, name }: User | Role,
): string {
  return `arn:${account.partition}:iam::${account.account}:${type}${path}${name}`;
}
