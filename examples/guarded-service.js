// An HTTP service that lets Kubernetes say who is calling, and whether they may.
//
//   KUBECONFIG=... PORT=8080 node examples/guarded-service.js
//
// Its own user needs the ClusterRole system:auth-delegator. It listens on loopback only, since
// bearer tokens must not cross a network without TLS.
import { createServer } from 'node:http';
import { createAccessReviewer, createChain, describeReason, KubeClient } from 'iamkube/authn';

const cluster = KubeClient.from({ env: process.env });
const chain = await createChain({
  cluster,
  clusterTokenReview: true,
  // A token that is made for this audience is of no use at the API server, should it leak here.
  apiAudiences: ['reports'],
});
const review = createAccessReviewer({ cluster });

/** The cause goes to the log. The caller learns only the status. */
function refuse(response, { kind, reason }, statusIfDenied) {
  console.error(describeReason(reason));
  response.writeHead(kind === 'denied' ? statusIfDenied : 503).end();
}

const server = createServer(async (request, response) => {
  const caller = await chain.authenticateRequest(request);
  if (caller.kind !== 'authenticated') return refuse(response, caller, 401);

  // RBAC needs no such resource to exist: a Role may name any group and resource.
  const access = { verb: 'get', group: 'example.com', resource: 'reports', namespace: 'default' };
  const decision = await review(caller.user, access);
  if (decision.kind !== 'allowed') return refuse(response, decision, 403);

  response.writeHead(200, { 'content-type': 'text/plain' });
  response.end(`The report, for ${caller.user.username}\n`);
});

server.listen(Number(process.env.PORT ?? 8080), '127.0.0.1', () => {
  console.error(`listening on http://127.0.0.1:${server.address().port}`);
});
