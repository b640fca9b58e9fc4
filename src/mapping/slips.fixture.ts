import fc from 'fast-check';

const typed = fc.constantFrom('', ...' \n\t#:-,"\'[]{}|>?&*\\/', '\r\n', '\n---\n');
const slip = fc.tuple(fc.noBias(fc.nat()), fc.nat(2), typed);

/** The text with up to two slips of the hand. */
export const withSlips = (text) =>
  fc.tuple(text, fc.array(slip, { maxLength: 2 })).map(([clean, slips]) =>
    slips.reduce((it, [seed, cut, put]) => {
      const at = seed % (it.length + 1);
      return it.slice(0, at) + put + it.slice(at + cut);
    }, clean),
  );
