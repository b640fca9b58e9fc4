// ServiceAccounts, and reviews of a Deployment's pods, in the shape that kube-apiserver sends.
import { randomUUID } from 'node:crypto';

const placeOf = (n) => ({ namespace: `team-${n % 500}`, name: `service-${n}` });

const managed = (manager, fieldsV1) => [
  {
    manager,
    operation: 'Update',
    apiVersion: 'v1',
    time: '2026-01-01T00:00:00Z',
    fieldsType: 'FieldsV1',
    fieldsV1,
  },
];
const fields = (...names) => Object.fromEntries(names.map((name) => [`f:${name}`, {}]));

/** Every account has a role of its own, which is the most that the cache can be made to hold. */
export function accountAt(n) {
  const place = placeOf(n);
  const annotations = {
    'eks.amazonaws.com/role-arn': `arn:aws:iam::111122223333:role/${place.namespace}-${place.name}`,
    'meta.helm.sh/release-name': place.name,
    'meta.helm.sh/release-namespace': place.namespace,
  };
  const owned = { 'f:metadata': { 'f:annotations': fields(...Object.keys(annotations)) } };
  return {
    metadata: {
      ...place,
      uid: randomUUID(),
      resourceVersion: `${n}`,
      creationTimestamp: '2026-01-01T00:00:00Z',
      labels: { 'app.kubernetes.io/managed-by': 'Helm' },
      annotations,
      managedFields: managed('helm', owned),
    },
  };
}

export function reviewFor(n) {
  const { namespace, name } = placeOf(n);
  const kind = { group: '', version: 'v1', kind: 'Pod' };
  const resource = { group: '', version: 'v1', resource: 'pods' };
  const request = {
    uid: randomUUID(),
    kind,
    resource,
    requestKind: kind,
    requestResource: resource,
    namespace,
    operation: 'CREATE',
    userInfo: {
      username: 'system:serviceaccount:kube-system:replicaset-controller',
      uid: randomUUID(),
      groups: [
        'system:serviceaccounts',
        'system:serviceaccounts:kube-system',
        'system:authenticated',
      ],
    },
    object: podOf(namespace, name),
    oldObject: null,
    dryRun: false,
    options: { kind: 'CreateOptions', apiVersion: 'meta.k8s.io/v1' },
  };
  return { kind: 'AdmissionReview', apiVersion: 'admission.k8s.io/v1', request };
}

function podOf(namespace, name) {
  const volume = 'kube-api-access-x7k2p';
  const container = {
    name: 'app',
    image: `registry.example.com/${name}:1.0.0`,
    ports: [{ containerPort: 8080, protocol: 'TCP' }],
    env: [{ name: 'LOG_LEVEL', value: 'info' }],
    resources: { requests: { cpu: '100m', memory: '128Mi' } },
    volumeMounts: [
      { name: volume, readOnly: true, mountPath: '/var/run/secrets/kubernetes.io/serviceaccount' },
    ],
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    imagePullPolicy: 'IfNotPresent',
  };
  const defaults = {
    restartPolicy: 'Always',
    terminationGracePeriodSeconds: 30,
    dnsPolicy: 'ClusterFirst',
    securityContext: {},
    schedulerName: 'default-scheduler',
    enableServiceLinks: true,
  };
  const fieldRef = { apiVersion: 'v1', fieldPath: 'metadata.namespace' };
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
    { downwardAPI: { items: [{ path: 'namespace', fieldRef }] } },
  ];
  const owner = { apiVersion: 'apps/v1', kind: 'ReplicaSet', name, uid: randomUUID() };
  return {
    kind: 'Pod',
    apiVersion: 'v1',
    metadata: {
      generateName: `${name}-5d9c7b6f4-`,
      namespace,
      labels: { app: name, 'pod-template-hash': '5d9c7b6f4' },
      ownerReferences: [{ ...owner, controller: true, blockOwnerDeletion: true }],
      managedFields: managed('kube-controller-manager', {
        'f:metadata': fields('generateName', 'labels', 'ownerReferences'),
        'f:spec': {
          'f:containers': { 'k:{"name":"app"}': fields(...Object.keys(container)) },
          ...fields(...Object.keys(defaults)),
        },
      }),
    },
    spec: {
      volumes: [{ name: volume, projected: { sources, defaultMode: 420 } }],
      containers: [container],
      serviceAccountName: name,
      serviceAccount: name,
      ...defaults,
      tolerations: ['not-ready', 'unreachable'].map((state) => ({
        key: `node.kubernetes.io/${state}`,
        operator: 'Exists',
        effect: 'NoExecute',
        tolerationSeconds: 300,
      })),
      priority: 0,
      preemptionPolicy: 'PreemptLowerPriority',
    },
    status: {},
  };
}
