// Writes a parsed expression out again, with its operands metered and our own functions in place.
import type { ASTNode } from '@marcbachmann/cel-js';
import { compilePattern, OWN_PREFIX } from './functions.js';

export const METERED = 'metered';

/** Their first argument names a variable. */
const BINDING_MACROS = ['all', 'exists', 'exists_one', 'map', 'filter', 'bind'];

export function rewrite(root: ASTNode, ownFunctions: ReadonlySet<string>): string {
  const metered = (node: ASTNode): string => `${METERED}(${write(node)})`;

  function call(name: string, args: readonly ASTNode[]): string {
    const pattern = name === 'matches' ? args.at(-1) : undefined;
    // As in kube-apiserver, a bad pattern stops the start, not each sign-in.
    if (pattern?.op === 'value' && typeof pattern.args === 'string') compilePattern(pattern.args);
    const isName = (index: number): boolean =>
      name === 'has' || (index === 0 && BINDING_MACROS.includes(name));
    const written = args.map((arg, index) => (isName(index) ? write(arg) : metered(arg)));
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
        return `(${node.args.map(write).join(` ${node.op} `)})`;
      default:
        return `(${node.args.map(metered).join(` ${node.op} `)})`;
    }
  }
  return write(root);
}
