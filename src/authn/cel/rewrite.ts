// Writes a parsed expression out again, with its operands metered and our own functions in place.
import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import { compilePattern, OWN_PREFIX } from './functions.js';
import type { Meter } from './meter.js';

/** Their first argument names a variable. */
const BINDING_MACROS = ['all', 'exists', 'exists_one', 'map', 'filter', 'bind'];
/** They go on to the next element after an error. */
const FORGIVING_MACROS = ['all', 'exists'];
const NUMBER_CONVERSIONS = ['int', 'uint', 'double'];

/** Adds the functions that `rewrite` puts around operands. */
export function registerWrappers(environment: Environment, meter: Meter): void {
  environment.registerFunction('metered(A): A', (value: unknown) => {
    meter.charge(value);
    return value;
  });
  environment.registerFunction('deposit(): bool', () => {
    meter.deposit();
    return true;
  });
  environment.registerFunction('refunded(A): A', (value: unknown) => {
    meter.refund();
    return value;
  });
  // The library converts as JavaScript does, to which "" is 0 and "0b1" is 1.
  environment.registerFunction('decimal(A): A', (value: unknown) => {
    if (typeof value === 'string' && /^(0[box]|$)/i.test(value)) throw new Error('not a number');
    return value;
  });
}

export function rewrite(root: ASTNode, ownFunctions: ReadonlySet<string>): string {
  const metered = (node: ASTNode): string => `metered(${write(node)})`;
  const isLogical = ({ op }: ASTNode): boolean => op === '&&' || op === '||';
  /** For an operand whose error may be swallowed. */
  const forgiven = (node: ASTNode): string =>
    isLogical(node) ? write(node) : `(deposit() ? refunded(${write(node)}) : false)`;

  function argument(name: string, node: ASTNode, index: number): string {
    if (name === 'has' || (index === 0 && BINDING_MACROS.includes(name))) return write(node);
    if (FORGIVING_MACROS.includes(name)) return `metered(${forgiven(node)})`;
    return NUMBER_CONVERSIONS.includes(name) ? `decimal(${metered(node)})` : metered(node);
  }

  function call(name: string, args: readonly ASTNode[]): string {
    const pattern = name === 'matches' ? args.at(-1) : undefined;
    // As in kube-apiserver, a bad pattern stops the start, not each sign-in.
    if (pattern?.op === 'value' && typeof pattern.args === 'string') compilePattern(pattern.args);
    const written = args.map((arg, index) => argument(name, arg, index));
    return `${ownFunctions.has(name) ? OWN_PREFIX : ''}${name}(${written.join(', ')})`;
  }

  function write(node: ASTNode): string {
    switch (node.op) {
      case 'value':
        return node.input.slice(node.start, node.end);
      case 'id':
        return node.args;
      case '.':
      case '.?':
        return `${write(node.args[0])}${node.op}${node.args[1]}`;
      case '[]':
      case '[?]':
        return `${write(node.args[0])}${node.op.slice(0, -1)}${metered(node.args[1])}]`;
      case 'call':
        return call(...node.args);
      case 'rcall': {
        const [name, receiver, args] = node.args;
        if (receiver.op === 'id' && receiver.args === 'sets') return call(`sets_${name}`, args);
        return `${metered(receiver)}.${call(name, args)}`;
      }
      case 'list':
        return `[${node.args.map(metered).join(', ')}]`;
      case 'map':
        return `{${node.args.map((entry) => entry.map(metered).join(': ')).join(', ')}}`;
      case '?:':
        return `(${write(node.args[0])} ? ${write(node.args[1])} : ${write(node.args[2])})`;
      case '!_':
      case '-_':
        return `(${node.op[0]}${write(node.args)})`;
      case '&&':
      case '||':
        return `(${node.args.map(forgiven).join(` ${node.op} `)})`;
      default:
        return `(${node.args.map(metered).join(` ${node.op} `)})`;
    }
  }
  return write(root);
}
