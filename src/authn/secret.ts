import { hash, timingSafeEqual } from 'node:crypto';
import type { Secret } from '../kube/types.js';

export function secretValue(secret: Secret, key: string): string {
  return Buffer.from(secret.data?.[key] ?? '', 'base64').toString();
}

/** Takes the same time wherever the two differ, and whatever their lengths. */
export function secretHolds(secret: Secret, key: string, presented: string): boolean {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer');
  return timingSafeEqual(digest(secretValue(secret, key)), digest(presented));
}
