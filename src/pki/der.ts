// Just enough DER to walk a certificate or CRL. A general ASN.1 library builds an object for every
// field, which takes minutes and gigabytes for a CRL with a million entries.

export const TAG = {
  boolean: 0x01,
  integer: 0x02,
  bits: 0x03,
  sequence: 0x30,
  explicit0: 0xa0,
} as const;

export interface Element {
  readonly tag: number;
  /** With its tag and length. */
  readonly whole: Buffer;
  readonly content: Buffer;
}

/** The elements that lie side by side in `bytes`. Throws if they do not fill it exactly. */
export function* elementsOf(bytes: Buffer): Generator<Element, undefined> {
  for (let offset = 0; offset < bytes.length; ) {
    const lead = bytes[offset + 1] ?? 0x80;
    const width = lead < 0x80 ? 0 : lead - 0x80;
    const start = offset + 2 + width;
    if (lead === 0x80 || width > 4 || start > bytes.length) throw new Error('malformed DER');
    const end = start + (width === 0 ? lead : bytes.readUIntBE(offset + 2, width));
    if (end > bytes.length) throw new Error('the DER is cut short');
    const whole = bytes.subarray(offset, end);
    yield { tag: bytes.readUInt8(offset), whole, content: bytes.subarray(start, end) };
    offset = end;
  }
}

export function contentOf(element: Element | undefined, tag: number): Buffer {
  if (element?.tag !== tag) throw new Error('unexpected DER structure');
  return element.content;
}

/** The members of a SEQUENCE. */
export function membersOf(element: Element | undefined): Generator<Element, undefined> {
  return elementsOf(contentOf(element, TAG.sequence));
}

export function encode(tag: number, ...parts: Buffer[]): Buffer {
  const content = Buffer.concat(parts);
  const digits = bytesOf(content.length);
  const length = content.length < 0x80 ? [content.length] : [0x80 + digits.length, ...digits];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}

/** A positive INTEGER. */
export function encodeInteger(value: bigint): Buffer {
  const digits = bytesOf(value);
  return encode(TAG.integer, Buffer.alloc(digits.readInt8() < 0 ? 1 : 0), digits);
}

function bytesOf(value: number | bigint): Buffer {
  const hex = value.toString(16);
  return Buffer.from(hex.length % 2 === 0 ? hex : `0${hex}`, 'hex');
}
