// Finds long `[…]` lists with the lexer of the `yaml` package, which can be paused.
import { CST, Lexer } from 'yaml';
import type { Work } from '../work.js';
import { type ComposeList, type Cut, isLonger, mayUseAnchors } from './cut.js';
import type { Node } from './tree.js';

/** Cuts outermost lists, all but their last few items. `text` is at `base` in its file. */
export function* findFlowLists(text: string, base: number, long: number): Work<Cut[]> {
  const cuts: Cut[] = [];
  let depth = 0;
  /** `marks` has the list's bracket, and commas far enough apart to be worth a parser each. */
  let list: { depth: number; marks: number[] } | undefined;

  for (const { type, offset } of tokensOf(text)) {
    if (type === 'flow-seq-start') list ??= { depth: depth + 1, marks: [offset] };
    if (type === 'flow-seq-start' || type === 'flow-map-start') depth++;
    if (type === 'flow-seq-end' || type === 'flow-map-end') depth = Math.max(depth - 1, 0);
    if (type === 'flow-error-end') depth = 0;

    if (type === 'comma' && list?.depth === depth) {
      if (offset - (list.marks.at(-1) ?? 0) > long) list.marks.push(offset);
    } else if (list && depth < list.depth) {
      if (list.marks.length > 1) cuts.push(cutBetween(list.marks, text, base));
      list = undefined;
    }
    yield;
  }
  return cuts.filter((cut) => isLonger(cut, 0));
}

function* tokensOf(text: string): Generator<{ type: CST.TokenType | null; offset: number }> {
  let offset = 0;
  let isText = false;
  for (const lexeme of new Lexer().lex(text)) {
    const type: CST.TokenType | null = isText ? null : CST.tokenType(lexeme);
    yield { type, offset };
    // These three are the lexer's own signals, and the first announces a scalar's text.
    if (type !== 'scalar' && type !== 'doc-mode' && type !== 'flow-error-end') {
      offset += lexeme.length;
    }
    isText = type === 'scalar';
  }
  // A list that is never closed is cut too, so that its fault is found without a long wait.
  yield { type: 'flow-error-end', offset };
}

function cutBetween(marks: readonly number[], text: string, base: number): Cut {
  const [bracket = 0, ...commas] = marks;
  const end = commas.at(-1) ?? 0;
  function* items(compose: ComposeList): Generator<Node> {
    let from = bracket;
    for (const comma of commas) {
      // With its last comma, so that an empty item before that is still a fault.
      yield* compose(`[${text.slice(from + 1, comma + 1)}]`, base + from);
      from = comma;
    }
  }
  return {
    start: base + bracket + 1,
    end: base + end,
    placeholder: ['""', ''],
    mayUseAnchors: mayUseAnchors(text.slice(bracket, end)),
    items,
  };
}
