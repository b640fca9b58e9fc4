#!/usr/bin/env node
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { processIo } from './process-io.js';
import { runCommandLine } from './token/plugin.js';

// These are the only V8 flags that iamkube sets. Setting one voids Node's cache of compiled built-in
// modules, so each waits until it is needed, and a cached token never pays for it.
const setFlags = (flags: string): void =>
  process.getBuiltinModule('node:v8').setFlagsFromString(flags);

// Optimising undici's WebAssembly parser takes a tenth of a second that Node must wait out before it
// exits, and saves a busy proxy under 1%.
subscribe('undici:client:beforeConnect', function stopOptimising(_, channel) {
  unsubscribe(channel, stopOptimising);
  setFlags('--no-wasm-dynamic-tiering --no-wasm-tier-up');
});

// With a large heap, V8 lets a busy server's garbage grow to three times its live data. With a small
// one, as in the chart's containers, it is already stricter than this.
function onServerStart(): void {
  const { heap_size_limit } = process.getBuiltinModule('node:v8').getHeapStatistics();
  if (heap_size_limit > 2 ** 30) setFlags('--heap-growing-percent=50');
}

const io = { ...processIo, onServerStart };
void runCommandLine(process.argv.slice(2), io, () => import('./program.js'));
