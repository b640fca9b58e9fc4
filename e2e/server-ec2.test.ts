import { EC2Client, RunInstancesCommand } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startSts } from '../src/sandbox/sts/server.js';
import { startMoto } from './support/moto.js';
import { describeWith } from './support/programs.js';
import { startServer } from './support/server.js';
import { ACCOUNT, roleArn, sessionArn } from './support/signed-in-cluster.js';

const CALLS = 'aws_iam_authenticator_ec2_describe_instances_calls_total';
const mapRoles = [{ rolearn: roleArn('node'), username: 'system:node:{{EC2PrivateDNSName}}' }];

describeWith(['moto'], '{{EC2PrivateDNSName}}', (programs) => {
  let moto;
  let sts;
  let instances;
  beforeAll(async () => {
    [moto, sts] = await Promise.all([startMoto(programs), startSts()]);
    const launch = new RunInstancesCommand({ ImageId: 'ami-12c6146b', MinCount: 6, MaxCount: 6 });
    instances = (await new EC2Client(moto.sdk).send(launch)).Instances;
  });
  afterAll(() => Promise.all([moto?.close(), sts?.close()]));

  async function start(env, config) {
    const server = await startServer(sts, { env, config: { mapRoles, ...config } });
    onTestFinished(server.close);
    async function who(instanceId) {
      const { user, error } = await server.signIn(sessionArn('node', instanceId));
      return user?.username ?? error;
    }
    return { server, who };
  }
  const nodeName = ({ PrivateDnsName }) => `system:node:${PrivateDnsName}`;

  test('nodes share calls, an unknown one fails alone, and names are kept', async () => {
    const limits = { ec2DescribeInstancesQps: 1, ec2DescribeInstancesBurst: 1 };
    const { server, who } = await start(moto.env, limits);
    const ids = instances.map(({ InstanceId }) => InstanceId);
    const [unknown, ...names] = await Promise.all(['i-00000000000000000', ...ids].map(who));
    expect(unknown).toMatch(/^ec2-instance-unknown/);
    expect(names).toEqual(instances.map(nodeName));
    const calls = await server.metric(CALLS);
    expect(calls).toBeLessThan(ids.length);
    expect(await who(ids[0])).toBe(names[0]);
    expect(await server.metric(CALLS)).toBe(calls);
    expect(await server.child.stop('SIGTERM')).toBe(0);
  });

  test('the configured role is assumed for EC2', async () => {
    const [{ accessKeyId, secretAccessKey }] = sts.account.users;
    const keys = { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey };
    const { who } = await start(
      { ...moto.env, ...keys, AWS_ENDPOINT_URL_STS: sts.url },
      {
        ec2DescribeInstancesRoleARN: roleArn('viewer'),
        sourceARN: `arn:aws:eks:us-east-1:${ACCOUNT}:cluster/demo`,
      },
    );
    expect(await who(instances[0].InstanceId)).toBe(nodeName(instances[0]));
    const assumed = sts.calls.filter(({ action }) => action === 'AssumeRole');
    expect(assumed).toMatchObject([
      { parameters: { RoleArn: roleArn('viewer') }, error: undefined },
    ]);
  });

  test('with no region, the server starts and a node is told why not', async () => {
    const { who } = await start({ AWS_ENDPOINT_URL: moto.url });
    expect(await who(instances[0].InstanceId)).toMatch(/^ec2-unavailable: .*no AWS region/);
  });
});
