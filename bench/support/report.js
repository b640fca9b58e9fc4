const round = (value) => Number(value.toPrecision(3)).toLocaleString('en-US');

/**
 * Prints rows of `{ what, unit, ours, peer?, against?, atLeast?, atMost?, speedUp? }` as a Markdown
 * table, and returns whether every target was met. A target bounds ours / against, or `ours` itself
 * when there is nothing to compare with. With `speedUp`, for times, it bounds against / ours.
 * A row that could not be measured is `{ what, missing }`.
 */
export function printReport(rows) {
  let allMet = true;
  console.log('| Benchmark | Measure | iamkube | Beside | Ratio | Target | Met |');
  console.log('|---|---|---|---|---|---|---|');
  for (const {
    bench,
    what,
    unit,
    ours,
    peer,
    against,
    atLeast,
    atMost,
    speedUp,
    missing,
  } of rows) {
    if (missing) {
      console.log(`| ${bench} | ${what} | | needs ${missing} | | | not measured |`);
      continue;
    }
    const compared = against !== undefined;
    const figure = !compared ? ours : speedUp ? against / ours : ours / against;
    const met = figure >= (atLeast ?? 0) && figure <= (atMost ?? Number.POSITIVE_INFINITY);
    const bound = atLeast ? `≥ ${atLeast}` : atMost !== undefined ? `≤ ${atMost}` : '';
    allMet &&= met;
    const cells = [
      bench,
      what,
      `${round(ours)} ${unit}`,
      compared ? `${peer}: ${round(against)} ${unit}` : '',
      compared ? `${round(figure)}x` : '',
      bound && `${bound}${compared ? 'x' : ` ${unit}`}`,
      bound && (met ? 'yes' : '**no**'),
    ];
    console.log(`| ${cells.join(' | ')} |`);
  }
  return allMet;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}
