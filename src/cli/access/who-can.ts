// `who-can VERB RESOURCE` and `who-can assume ROLE-ARN`.
import type { AccessPicture } from '../../access/model/picture.js';
import { type Attributes, describeRequest } from '../../access/model/rules.js';
import type { Answer, RoleAnswer } from '../../access/review/answer.js';
import { requestOf } from '../../access/review/request.js';
import { AccessReview } from '../../access/review/review.js';
import { parsePrincipal } from '../../aws/arn.js';
import { quote } from '../../core/quote.js';
import { resolveContext } from '../../kube/kubeconfig/context.js';
import { usageError } from '../failure.js';
import type { Io } from '../io.js';
import { counted } from '../terminal.js';
import type { SourceFlags } from './flags.js';
import { loadPictures } from './pictures.js';
import { AnswerPrinter, failIfIncomplete, printJson } from './print-reach.js';
import { warningsOf } from './question-warnings.js';

interface WhoCanFlags extends SourceFlags {
  namespace?: string;
  allNamespaces?: boolean;
  subresource?: string;
  output: string;
}

export async function runWhoCan(
  verb: string,
  resource: string,
  flags: WhoCanFlags,
  io: Io,
): Promise<void> {
  const roleArn = verb === 'assume' ? roleArnOf(resource, flags) : undefined;
  const pictures = await loadPictures(flags, io);
  const report = (asked: string, answer: Answer | RoleAnswer): void =>
    flags.output === 'json' ? printJson(answer, io) : print(asked, answer, pictures, io);
  if (roleArn) {
    const answer = new AccessReview(pictures, [roleArn]).whoCanAssume(roleArn);
    report(`assume ${roleArn}`, answer);
    failIfIncomplete(pictures, ['iam-roles', 'issuer', 'associations', 'service-accounts']);
  } else {
    const namespace = namespaceOf(flags, io);
    const { subresource } = flags;
    const request = requestOf({ verb, resource, subresource, namespace }, pictures);
    const review = new AccessReview(pictures);
    for (const warning of warningsOf(request, review)) io.err(`Warning: ${warning}\n`);
    const action = verb === '*' && resource === '*' ? 'do anything' : describeRequest(request);
    const asked = `${action} ${scopeOf(request)}`;
    report(asked, review.whoCan(request));
    failIfIncomplete(pictures);
  }
}

function roleArnOf(text: string, { namespace, allNamespaces, subresource }: WhoCanFlags): string {
  if (namespace || allNamespaces || subresource) {
    throw usageError('who-can assume takes no namespace or subresource');
  }
  const principal = parsePrincipal(text);
  if (principal?.type === 'role' || principal?.type === 'assumed-role') {
    return principal.canonicalArn;
  }
  const message = `${quote(text)} is not a role's ARN, such as arn:aws:iam::111122223333:role/NAME`;
  throw usageError(message);
}

/** Only a question to one context has that context's namespace. */
function namespaceOf(flags: WhoCanFlags, { env }: Io): string | undefined {
  const { namespace, allNamespaces, kubeconfig, context, cluster } = flags;
  if (namespace || allNamespaces) return namespace;
  if (flags.snapshot || flags.allContexts || (cluster && !kubeconfig && !context)) return 'default';
  return resolveContext({ kubeconfig, context, env }).namespace;
}

function scopeOf(request: Attributes): string {
  const namespace = 'path' in request ? undefined : request.namespace;
  return namespace ? `in namespace ${namespace}` : 'across the cluster';
}

function print(
  asked: string,
  answer: Answer | RoleAnswer,
  pictures: readonly AccessPicture[],
  io: Io,
): void {
  const printer = new AnswerPrinter(io, pictures);
  const where =
    pictures.length > 1 ? counted(pictures.length, 'cluster') : pictures[0]?.cluster.name;
  printer.line(`Who can ${asked} (${where})`, 'bold');
  if (answer.allowed.length === 0) printer.heading('Allowed: none found in what was read');
  printer.section('Allowed', answer.allowed);
  printer.indirectSection(answer.indirect);
  if ('leadsTo' in answer) printer.section('Leads into a cluster', answer.leadsTo);
  printer.unknownSection(answer.unknown);
  printer.print();
}
