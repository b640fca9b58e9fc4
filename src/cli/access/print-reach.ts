// How `who-can` and `access show` print an answer.
import { isVital } from '../../access/model/gaps.js';
import type { AccessPicture, Gap } from '../../access/model/picture.js';
import { type HeldGrant, ONCE_CREATED, type Reach } from '../../access/review/answer.js';
import { IamKubeError } from '../../core/error.js';
import { groupBy } from '../../core/group-by.js';
import { printable } from '../../core/quote.js';
import { serviceAccountOf } from '../../workload/setup/names.js';
import type { Io } from '../io.js';
import { asJson, type Style, terminalOf } from '../terminal.js';

type Row = Reach | HeldGrant;

export class AnswerPrinter {
  readonly #io: Io;
  readonly #isFleet: boolean;
  readonly #lines: string[] = [];

  constructor(io: Io, pictures: readonly AccessPicture[]) {
    this.#io = io;
    this.#isFleet = pictures.length > 1;
  }

  line(text: string, style?: Style): void {
    const safe = printable(text);
    this.#lines.push(style ? terminalOf(this.#io).paint(style, safe) : safe);
  }

  heading(title: string, style: Style = 'bold'): void {
    this.line('');
    this.line(title, style);
  }

  /** Each row with its steps, one to a line. An empty list prints nothing. */
  section(title: string, rows: readonly Row[], style?: Style): void {
    if (rows.length > 0) this.heading(`${title} (${rows.length})`, style);
    for (const row of rows) this.row(row);
  }

  /** As `section`, with Kubernetes' controllers by name alone. Their paths would bury the rest. */
  indirectSection(rows: readonly Reach[]): void {
    if (rows.length > 0) this.heading(`Indirect (${rows.length})`);
    for (const row of rows) if (!controllerOf(row)) this.row(row);
    for (const [cluster, alike] of groupBy(rows.filter(controllerOf), (it) => it.cluster)) {
      const title = 'ServiceAccounts of controllers in kube-system, whose steps -o json lists';
      this.line(`  ${this.where(cluster)}${title}`, 'cyan');
      this.line(`    ${alike.map(controllerOf).join(', ')}`);
    }
  }

  /** One fault often leaves many parts unread, and is printed once for all of them. */
  unknownSection(rows: readonly Row[]): void {
    if (rows.length > 0) this.heading(`Unknown (${rows.length})`, 'yellow');
    const faultOf = (row: Row): unknown =>
      row.kind === 'Unread' ? `${row.cluster} ${row.via}` : row;
    for (const alike of groupBy(rows, faultOf).values()) {
      this.row({ ...(alike[0] as Row), name: alike.map(({ name }) => name).join(', ') });
    }
  }

  row({ kind, name, via, also = [], cluster, subjectCluster }: Row): void {
    const whose = subjectCluster ? ` of ${subjectCluster}` : '';
    this.line(
      `  ${this.where(cluster)}${kind === 'Grant' ? '' : `${kind} `}${name}${whose}`,
      'cyan',
    );
    for (const step of via) {
      if (kind !== 'Grant' || step !== name) this.line(`    → ${step}`);
    }
    for (const grant of also) this.line(`    also ${grant}`);
  }

  where(cluster: string | undefined): string {
    return this.#isFleet && cluster ? `[${cluster}] ` : '';
  }

  print(): void {
    this.#io.out(`${this.#lines.join('\n')}\n`);
  }
}

/** The name of a controller's account, if its path starts at the binding that Kubernetes gives it. */
function controllerOf({ name, via, subjectCluster }: Reach): string | undefined {
  const { namespace, name: controller } = serviceAccountOf(name) ?? {};
  const role = `system:controller:${controller}`;
  const first = via.find((step) => step !== ONCE_CREATED);
  const isBuiltIn = first?.startsWith(`ClusterRoleBinding ${role} to ClusterRole ${role}: `);
  return namespace === 'kube-system' && isBuiltIn && !subjectCluster ? controller : undefined;
}

export function printJson(answer: object, io: Io): void {
  const lists = Object.entries(answer).map(([key, rows]: [string, readonly Partial<Reach>[]]) => [
    key,
    rows.map((row) => ({ ...row, through: undefined })),
  ]);
  io.out(asJson(Object.fromEntries(lists)));
}

/** Call it after printing. A script must not take an answer for whole when a main input is missing. */
export function failIfIncomplete(
  pictures: readonly AccessPicture[],
  alsoVital: readonly Gap['part'][] = [],
): void {
  const isIncomplete = pictures.some((picture) =>
    picture.gaps.some((gap) => isVital(gap, picture) || alsoVital.includes(gap.part)),
  );
  if (isIncomplete) {
    throw new IamKubeError('access-unknown', 'the answer is incomplete; see what is unknown in it');
  }
}
