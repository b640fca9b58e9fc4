// Trust: expressions are the operator's, but the claims that they loop over come from a token's
// holder. Every step is paid for before it runs, at no less than cel-go's price, so an evaluation
// that kube-apiserver would cut off is cut off here too.
import type { Call, CelNode, Macro, Selection } from './program.js';
import { rebuilt, select, selectFromInput } from './selection.js';
import { isVariable } from './types.js';
import {
  type CelMap,
  Failure,
  is,
  kindOf,
  list,
  type MapKey,
  map,
  optional,
  type Result,
  sizeOf,
  Unsupported,
  type Value,
} from './values.js';

/** kube-apiserver's limit for one expression. */
const COST_LIMIT = 1_000_000;
const LIST_COST = 10;
const MAP_COST = 30;
/** cel-go expands a macro into a loop, and counts the steps that keep its result. */
const ITERATION_COST = 4;

/** The variables of the macros that are running, innermost first. */
interface MacroScope {
  readonly name: string;
  readonly value: Value;
  readonly outer?: MacroScope;
}

/** Throws if the cost limit is passed, or something unsupported is met. */
export function evaluate(node: CelNode, input: CelMap): Result {
  return new Evaluation(input).run(node);
}

class Evaluation {
  readonly #input: CelMap;
  #cost = 0;

  constructor(input: CelMap) {
    this.#input = input;
  }

  run(node: CelNode, scope?: MacroScope): Result {
    this.#spend(1);
    switch (node.op) {
      case 'constant':
        return node.value;
      case 'variable':
        return this.#reread(lookUp(node.name, scope));
      case 'list':
        this.#spend(LIST_COST);
        return unlessFailed(this.#runAll(node.items, scope), list);
      case 'map':
        this.#spend(MAP_COST);
        return unlessFailed(this.#runAll([...node.keys, ...node.values], scope), mapOfHalves);
      case '&&':
      case '||':
        return logical(node.op === '||', node.terms, (term) => this.run(term, scope));
      case '?:': {
        const test = asBool(this.run(node.test, scope));
        if (test instanceof Failure) return test;
        const branch = test ? node.ifTrue : node.ifFalse;
        const result = this.run(branch, scope);
        return branch.op === 'select' || branch.op === '?:' ? result : this.#reread(result);
      }
      case 'or':
      case 'orValue': {
        const first = this.run(node.first, scope);
        if (!is(first, 'optional')) return first;
        if (first.value === undefined) return this.run(node.fallback, scope);
        return node.op === 'or' ? first : first.value;
      }
      case 'select':
      case 'has':
        return this.#selection(node, scope);
      case 'call':
        return this.#call(node, scope);
      case 'macro':
        return this.#macro(node, scope);
    }
  }

  #spend(units: number): void {
    this.#cost += units;
    if (this.#cost > COST_LIMIT) throw new Error(`it costs more than ${COST_LIMIT} units`);
  }

  /** Goes on after a failure, since cel-go may, and counts the cost of the rest. */
  #runAll(nodes: readonly CelNode[], scope?: MacroScope): Result[] {
    return nodes.map((node) => this.run(node, scope));
  }

  #reread(result: Result): Result {
    if (!is(result, 'optional') || result.value === undefined) return result;
    this.#spend(sizeOf(result));
    return optional(rebuilt(result.value));
  }

  #selection(node: Selection, scope?: MacroScope): Result {
    const found = this.#find(node, scope);
    if (found instanceof Failure) return found;
    if (node.op === 'has') return found !== undefined;
    return node.isOptional ? optional(found) : (found as Value);
  }

  /** Undefined if an optional selection, or `has`, finds nothing. */
  #find({ op, operand, key, isOptional }: Selection, scope?: MacroScope): Result | undefined {
    this.#spend(1);
    const container =
      operand?.op === 'select'
        ? this.#find(operand, scope)
        : operand
          ? this.run(operand, scope)
          : this.#input;
    if (container === undefined || container instanceof Failure) return container;
    const name = this.run(key, scope);
    if (name instanceof Failure) return name;
    this.#spend(Math.floor(sizeOf(name) / 10));
    const found = operand ? select(container, name) : selectFromInput(this.#input, name);
    if (found !== undefined || isOptional || op === 'has') return found;
    return new Failure(typeof name === 'string' ? `no such key: ${name}` : 'no such index');
  }

  #call({ name, args, overloads, cost }: Call, scope?: MacroScope): Result {
    const results = this.#runAll(args, scope);
    this.#spend(cost(...results));
    return unlessFailed(results, (values) => {
      const kinds = values.map(kindOf);
      const match = overloads.find(
        ({ parameters }) =>
          parameters.length === kinds.length &&
          parameters.every((type, index) => isVariable(type) || type.name === kinds[index]),
      );
      if (match) return match.run(...(values as never[]));
      return new Failure(`${name} does not take (${kinds.join(', ')})`);
    });
  }

  #macro(node: Macro, outer?: MacroScope): Result {
    this.#spend(LIST_COST);
    const range = this.run(node.range, outer);
    if (range instanceof Failure) return range;
    if (!is(range, 'list') && !is(range, 'map')) {
      return new Failure(`${node.name} cannot range over a ${kindOf(range)}`);
    }
    const items = is(range, 'list') ? range.items : [...range.entries.keys()];
    const unordered = is(range, 'map') || range.unordered;
    const apply = (body: CelNode, value: Value): Result =>
      this.run(body, { name: node.variable, value, outer });
    const test = (item: Value): boolean | Failure => {
      this.#spend(ITERATION_COST);
      return asBool(apply(node.predicate, item));
    };

    if (node.name === 'all' || node.name === 'exists') {
      const decisive = node.name === 'exists';
      // In random order the deciding item may come last, so every item is paid for.
      if (unordered) return logical(decisive, items.map(test), (result) => result);
      return logical(decisive, items, test);
    }
    const results = items.flatMap((item) => {
      const passed = test(item);
      if (passed !== true) return passed === false ? [] : [passed];
      if (node.name !== 'exists_one') this.#spend(LIST_COST);
      return [apply(node.transform, item)];
    });
    return unlessFailed(results, (kept) =>
      node.name === 'exists_one' ? kept.length === 1 : list(kept, unordered),
    );
  }
}

function lookUp(name: string, scope?: MacroScope): Value {
  if (!scope) throw new Error(`${name} is not defined`);
  return scope.name === name ? scope.value : lookUp(name, scope.outer);
}

function asBool(result: Result): boolean | Failure {
  if (typeof result === 'boolean' || result instanceof Failure) return result;
  return new Failure(`a condition cannot be a ${kindOf(result)}`);
}

/** One `decisive` term settles the result, even after a term that failed. */
function logical<T>(decisive: boolean, terms: readonly T[], run: (term: T) => Result): Result {
  let failure: Failure | undefined;
  for (const term of terms) {
    const result = asBool(run(term));
    if (result === decisive) return decisive;
    if (result instanceof Failure) failure ??= result;
  }
  return failure ?? !decisive;
}

function unlessFailed(results: Result[], use: (values: Value[]) => Result): Result {
  return results.find((result) => result instanceof Failure) ?? use(results as Value[]);
}

/** Takes the keys, followed by as many values. */
function mapOfHalves(parts: Value[]): CelMap {
  const count = parts.length / 2;
  return map(parts.slice(count).map((value, index) => [mapKey(parts[index] as Value), value]));
}

function mapKey(key: Value): MapKey {
  if (typeof key === 'string' || typeof key === 'bigint' || typeof key === 'boolean') return key;
  throw new Unsupported(`a ${kindOf(key)} as the key of a map`);
}
