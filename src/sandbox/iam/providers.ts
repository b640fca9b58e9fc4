// The calls of IAM on OIDC providers. Thumbprints are stored, and decide nothing.
import * as z from 'zod';
import { providerArnOf, providerName } from '../../aws/trust-policy/web-identity.js';
import type { Account, Provider } from '../sts/account.js';
import { iamError, overQuota } from './errors.js';
import { arn, type IamOperations, list, operation, tags, withTags } from './operation.js';

const MAX_CLIENT_IDS = 100;
const MAX_THUMBPRINTS = 5;

const clientId = z.string().min(1).max(255);
const thumbprints = list(z.string().length(40));
const ofProvider = { OpenIDConnectProviderArn: arn };
type Named = Record<keyof typeof ofProvider, string>;

export const PROVIDER_OPERATIONS: IamOperations = {
  CreateOpenIDConnectProvider: operation(
    {
      Url: z.string().min(1).max(255),
      ClientIDList: list(clientId),
      ThumbprintList: thumbprints,
      Tags: tags,
    },
    ({ Url: url, ClientIDList, ThumbprintList, Tags }, { iam: { account } }) => {
      if (!url.startsWith('https://') || !URL.canParse(url) || /[?#]/.test(url)) {
        throw iamError('InvalidInput', 'The URL must begin with https:// and have no query.');
      }
      const OpenIDConnectProviderArn = providerArnOf(account, url);
      if (providerAt(OpenIDConnectProviderArn, account)) {
        throw iamError('EntityAlreadyExists', `Provider with url ${url} already exists.`);
      }
      const provider = withinQuotas({
        url,
        clientIds: ClientIDList,
        thumbprints: ThumbprintList,
        tags: withTags([], Tags),
        certificateAuthority: account.issuerAuthorities?.[url],
      });
      account.oidcProviders = [...account.oidcProviders, provider];
      return { OpenIDConnectProviderArn, Tags };
    },
  ),

  GetOpenIDConnectProvider: operation(ofProvider, (input, { iam }) => {
    const provider = find(input, iam.account);
    return {
      Url: providerName(provider.url),
      ClientIDList: provider.clientIds,
      ThumbprintList: provider.thumbprints ?? [],
      CreateDate: iam.openedAt,
      Tags: provider.tags ?? [],
    };
  }),

  ListOpenIDConnectProviders: operation({}, (_, { iam: { account } }) => ({
    OpenIDConnectProviderList: account.oidcProviders.map(({ url }) => ({
      Arn: providerArnOf(account, url),
    })),
  })),

  AddClientIDToOpenIDConnectProvider: operation(
    { ...ofProvider, ClientID: clientId },
    (input, { iam }) =>
      change(input, iam.account, (old) => ({
        clientIds: [...new Set(old.clientIds).add(input.ClientID)],
      })),
  ),

  RemoveClientIDFromOpenIDConnectProvider: operation(
    { ...ofProvider, ClientID: clientId },
    (input, { iam }) =>
      change(input, iam.account, (old) => ({
        clientIds: old.clientIds.filter((it) => it !== input.ClientID),
      })),
  ),

  UpdateOpenIDConnectProviderThumbprint: operation(
    { ...ofProvider, ThumbprintList: thumbprints },
    (input, { iam }) => change(input, iam.account, () => ({ thumbprints: input.ThumbprintList })),
  ),

  DeleteOpenIDConnectProvider: operation(ofProvider, (input, { iam: { account } }) => {
    const provider = find(input, account);
    account.oidcProviders = account.oidcProviders.filter((it) => it !== provider);
    return undefined;
  }),
};

function providerAt(arn: string, account: Account): Provider | undefined {
  return account.oidcProviders.find(({ url }) => providerArnOf(account, url) === arn);
}

function find({ OpenIDConnectProviderArn: wanted }: Named, account: Account): Provider {
  const provider = providerAt(wanted, account);
  if (provider) return provider;
  throw iamError('NoSuchEntity', `OpenIDConnect Provider not found for arn ${wanted}`);
}

function change(
  input: Named,
  account: Account,
  changes: (old: Provider) => Partial<Provider>,
): undefined {
  const old = find(input, account);
  const changed = withinQuotas({ ...old, ...changes(old) });
  account.oidcProviders = account.oidcProviders.map((it) => (it === old ? changed : it));
}

function withinQuotas(provider: Provider): Provider {
  if (provider.clientIds.length > MAX_CLIENT_IDS)
    throw overQuota('ClientIdsPerOpenIdConnectProvider', MAX_CLIENT_IDS);
  if ((provider.thumbprints?.length ?? 0) > MAX_THUMBPRINTS) {
    throw iamError(
      'InvalidInput',
      `Thumbprint list must contain at most ${MAX_THUMBPRINTS} entries.`,
    );
  }
  return provider;
}
