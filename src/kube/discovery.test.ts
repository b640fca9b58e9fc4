import { describe, expect, it } from 'vitest';
import { IamKubeError } from '../core/error.js';
import type { KubeClient } from './client.js';
import { findApiResource } from './discovery.js';

function group(name: string, ...versions: string[]): object {
  return { name, versions: versions.map((it) => ({ groupVersion: `${name}/${it}` })) };
}

function serving(name: string, kind: string, ...shortNames: string[]): object {
  return { resources: [{ name, kind, shortNames, namespaced: true }] };
}

const GROUPS = [group('down.io', 'v1'), group('example.com', 'v1', 'v2')];

/** Any other path fails. `asked` gets each path. */
function cluster(asked: string[] = [], groups = GROUPS): KubeClient {
  const replies: Record<string, object> = {
    '/api/v1': serving('events', 'Event', 'ev'),
    '/apis': { groups },
    '/apis/example.com/v1': serving('events', 'Event'),
    '/apis/example.com/v2': serving('widgets', 'Widget'),
  };
  async function get(path: string): Promise<object> {
    asked.push(path);
    const reply = replies[path];
    if (!reply) throw new IamKubeError('kube-refused', 'refused');
    return reply;
  }
  return { get } as unknown as KubeClient;
}

describe('findApiResource', () => {
  it('asks no further for a type of the core group', async () => {
    const asked: string[] = [];
    expect(await findApiResource(cluster(asked), 'ev')).toMatchObject({
      group: '',
      name: 'events',
    });
    expect(asked).toEqual(['/api/v1']);
  });

  it('looks only in a group that is named', async () => {
    const found = await findApiResource(cluster(), 'events', 'example.com');
    expect(found).toMatchObject({ group: 'example.com' });
    expect(await findApiResource(cluster(), 'events', 'down.io')).toBeUndefined();
  });

  it('passes over a group that fails, and looks in every version of the others', async () => {
    expect(await findApiResource(cluster(), 'widget')).toMatchObject({ name: 'widgets' });
  });

  it('never asks for a path that a version has led out of its group', async () => {
    const asked: string[] = [];
    await findApiResource(cluster(asked, [group('example.com', '../../api')]), 'widgets');
    expect(asked).toEqual(['/api/v1', '/apis']);
  });
});
