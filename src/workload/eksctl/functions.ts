// Trust: eksctl puts a role's settings into a CloudFormation template, so files hold its functions.
// One that is left as text would change what a policy allows or denies. Each is therefore either
// resolved or refused.
import type { KeyPath, YamlData } from '../../config/yaml/data.js';
import { isJsonObject } from '../../core/json.js';
import { quote } from '../../core/quote.js';

/** No setting of a role is longer. The limit keeps nested functions from filling memory. */
const MAX_RESULT_LENGTH = 10_240;
/** The key of a function, or a YAML tag. */
const FUNCTION = /^(?:Fn::|!|Ref$)/;
/** IAM's own: a condition key such as `aws:username`, or one of three special characters. */
const POLICY_VARIABLE = /^(?:[*?$]$|[^:]+:(?!:))/;
const SUPPORTED = 'only Sub, Ref and Join over AWS::Partition, AWS::AccountId and AWS::Region are';

/** Where the roles are made. */
export interface Scope {
  readonly partition: string;
  readonly account: string;
  readonly region?: string;
}

/** For finding a file's faults before AWS has said what the real scope is. */
export const EXAMPLE_SCOPE: Scope = {
  partition: 'aws',
  account: '111122223333',
  region: 'us-east-1',
};

/** Gives `root`, which is at `rootPath` in its file, with each function replaced by its text. */
export function resolveFunctions(
  root: unknown,
  rootPath: KeyPath,
  scope: Scope,
  fail: YamlData['errorAt'],
): unknown {
  const parameters = new Map([
    ['AWS::Partition', scope.partition],
    ['AWS::AccountId', scope.account],
    ['AWS::Region', scope.region],
  ]);

  function resolve(value: unknown, path: KeyPath): unknown {
    if (typeof value === 'string') return substitute(value, path);
    if (Array.isArray(value)) return value.map((item, index) => resolve(item, [...path, index]));
    if (!isJsonObject(value)) return value;
    const keys = Object.keys(value);
    const name = keys.find((key) => FUNCTION.test(key));
    if (name && keys.length > 1) throw fail(path, `${quote(name)} must be the only key here`);
    if (name) return call(name, value[name], path);
    const resolved = new Map<string, unknown>();
    for (const key of keys) {
      const resolvedKey = substitute(key, [...path, key]);
      if (resolved.has(resolvedKey)) throw fail([...path, key], 'this key is given twice');
      resolved.set(resolvedKey, resolve(value[key], [...path, key]));
    }
    return Object.fromEntries(resolved);
  }

  function call(name: string, argument: unknown, path: KeyPath): string {
    const [first, second, ...rest] = Array.isArray(argument) ? argument : [argument];
    const isWellFormed = typeof first === 'string' && rest.length === 0;
    const textOf = (value: unknown): string => {
      const text = resolve(value, path);
      if (typeof text !== 'string') throw fail(path, `${name} takes only texts`);
      return text;
    };
    switch (name.replace(/^(?:Fn::|!)/, '')) {
      case 'Ref':
        if (typeof argument !== 'string') break;
        return parameter(argument, path);
      case 'Sub': {
        if (!isWellFormed || !(second === undefined || isJsonObject(second))) break;
        const variables = Object.entries(second ?? {});
        return substitute(first, path, new Map(variables.map(([key, it]) => [key, textOf(it)])));
      }
      case 'Join': {
        if (!isWellFormed || !Array.isArray(second)) break;
        const parts = second.map(textOf);
        const length = parts.reduce((sum, part) => sum + first.length + part.length, -first.length);
        checkLength(length, path);
        return parts.join(first);
      }
      default:
        throw fail(path, `${quote(name)} is not resolved; ${SUPPORTED}`);
    }
    throw fail(path, `${name} has the wrong arguments`);
  }

  /** `variables` are those of a Sub, the only place where `${!x}` stands for `${x}`. */
  function substitute(text: string, path: KeyPath, variables?: Map<string, string>): string {
    let length = text.length;
    return text.replace(/\$\{([^{}]*)\}/g, (whole, name: string) => {
      if (variables && name.startsWith('!')) return `\${${name.slice(1)}}`;
      if (POLICY_VARIABLE.test(name) && !name.startsWith('!')) return whole;
      const value = variables?.get(name) ?? parameter(name, path);
      length += value.length - whole.length;
      checkLength(length, path);
      return value;
    });
  }

  function parameter(name: string, path: KeyPath): string {
    if (!parameters.has(name)) throw fail(path, `${quote(name)} is not resolved; ${SUPPORTED}`);
    const value = parameters.get(name);
    if (!value) throw fail(path, `${name} has no value; set metadata.region, or pass --region`);
    return value;
  }

  function checkLength(length: number, path: KeyPath): void {
    if (length <= MAX_RESULT_LENGTH) return;
    throw fail(path, `this would be over ${MAX_RESULT_LENGTH} characters long`);
  }

  return resolve(root, rootPath);
}
