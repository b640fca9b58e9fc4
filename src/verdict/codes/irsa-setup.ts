import type { CodeTable } from './table.js';

export const irsaSetupCodes = {
  'iam-request-failed': {
    cause: 'IAM or STS refused a call, or could not be reached.',
    fix: 'Grant the action that the message names (docs/irsa.md lists them), then run it again.',
  },
  'iam-policy-missing': {
    cause: 'A policy to attach, or a permissions boundary, does not exist.',
    fix: 'Check its ARN, path included, with `aws iam list-policies`.',
  },
  'issuer-not-public': {
    cause: "The cluster's ServiceAccount issuer is not an https URL that AWS can fetch keys from.",
    fix: 'Publish `iamkube irsa discovery` at a public URL, and put that first in --service-account-issuer.',
  },
  'oidc-provider-missing': {
    cause: "The role's account has no IAM OIDC provider for the cluster's issuer.",
    fix: 'Run `iamkube irsa associate --approve` with credentials of that account.',
  },
  'oidc-audience-missing': {
    cause: "The token's audience is not among the client IDs of the IAM OIDC provider.",
    fix: "Add it with `iamkube irsa associate --audience`, or change the account's audience annotation.",
  },
  'oidc-provider-full': {
    cause: 'An IAM OIDC provider holds at most 100 audiences and 5 thumbprints.',
    fix: 'Remove one that is no longer used; iamkube never does.',
  },
  'trust-policy-too-large': {
    cause:
      "A role's trust policy would exceed the account's quota, which is 2,048 characters by default.",
    fix: 'Use another role or --subject-pattern, or raise the quota in Service Quotas.',
  },
  'setup-conflict': {
    cause: 'The change would overwrite something that iamkube did not make.',
    fix: 'The message names it. Settle that first, or pass the flag that it suggests.',
  },
  'setup-wrong-cluster': {
    cause: "The kubeconfig's cluster has another issuer than the one named.",
    fix: 'Pass the right --context, or --role-only to leave ServiceAccounts alone.',
  },
  'setup-timeout': {
    cause: 'IAM did not show the changes in time, or something else keeps changing the same role.',
    fix: 'Run the command again: it goes on from the real state.',
  },
} as const satisfies CodeTable;
