// undici, as the CLI's bundle has it. V8 starts to optimise its WebAssembly parser after one reply,
// and Node waits some 100 ms for that before it exits. With this budget only a server gets that far.
import { setFlagsFromString } from 'node:v8';

export { Pool, ProxyAgent } from 'undici';

// Not sooner: once a flag has changed, Node cannot use its cached code for built-in modules.
setFlagsFromString('--wasm-tiering-budget=1000000000');
