export { type Cluster, type ClusterOptions, startCluster } from './cluster.js';
export { type Sandbox, type SandboxOptions, startSandbox } from './sandbox.js';
export { type Account, parseAccount } from './sts/account.js';
export type { Fault } from './sts/faults.js';
export { type Sts, type StsCallRecord, type StsOptions, startSts } from './sts/server.js';
