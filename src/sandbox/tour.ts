// Signs the sandbox's first user in, through the same code and sockets as a real sign-in.
import { provenanceOf, resolveAws } from '../aws/credentials/resolve.js';
import { tokenFrom } from '../aws-token/issue/issue.js';
import { exchangeOnce } from '../http/client/get.js';
import { KubeClient } from '../kube/client.js';
import { describeCredential } from '../tools/explain/credential.js';
import { askWhoAmI } from '../tools/explain/sign-in/answer.js';
import { failed, ok, type Step } from '../tools/explain/step.js';
import { describeUser } from '../tools/explain/words.js';
import type { ReviewStatus } from './eks/pod-identity/pod-token.js';
import type { Sandbox } from './sandbox.js';

export async function tour(sandbox: Sandbox): Promise<Step[]> {
  const { clusterId, sts, webhook, cluster } = sandbox;
  const aws = resolveAws({ env: sandbox.env });
  const credentials = await aws.credentials();
  const { token } = tokenFrom(credentials, clusterId, aws, Date.now());
  const status = await review(sandbox, token);
  const steps = [
    ok(
      'credentials',
      `access key ${credentials.accessKeyId}, of profile ${provenanceOf(aws).profile}`,
    ),
    ...describeCredential(token, Date.now()).slice(0, 1),
    ok('webhook', `${webhook.url} checked its form, and asked STS with cluster ID ${clusterId}`),
    ok('STS', `${sts.url} verified the signature of ${sts.calls.at(-1)?.callerArn}`),
  ];
  if (!status.authenticated || !status.user) {
    return [
      ...steps,
      failed(
        'mapping',
        { code: 'sign-in-refused', message: `${status.error}` },
        `Edit ${sandbox.files.config}.`,
      ),
    ];
  }
  steps.push(ok('mapping', `the Kubernetes user is ${describeUser(status.user)}`));

  if (cluster) {
    const client = new KubeClient({ ...cluster.admin.connection.context, user: { token } }, {});
    steps.push({ ...(await askWhoAmI(client)).step, name: 'kube-apiserver' });
    await client.close();
  }
  const { error } = await review(sandbox, tokenFrom(credentials, 'another', aws, Date.now()).token);
  return error ? [...steps, ok('refusal', `a token for another cluster gets ${error}`)] : steps;
}

async function review({ webhook }: Sandbox, token: string): Promise<ReviewStatus> {
  const url = new URL('/authenticate', webhook.url);
  const options = { env: {}, tls: { ca: webhook.ca } };
  const asked = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenReview', spec: { token } };
  const { body } = await exchangeOnce(url, options, {
    method: 'POST',
    body: JSON.stringify(asked),
    timeoutMs: 30_000,
    maxReplyBytes: 1024 * 1024,
  });
  return (JSON.parse(body.toString()) as { status: ReviewStatus }).status;
}
