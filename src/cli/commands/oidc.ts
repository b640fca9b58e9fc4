import { type Command, Option } from 'commander';
import { addFlags } from '../add-flags.js';
import { warn } from '../failure.js';
import { addExamples } from '../flags.js';
import type { Io } from '../io.js';
import { checkCommand, executable, proxyUrl } from '../kubeconfig/flags.js';
import { GET_OIDC_TOKEN_FLAGS, OIDC_FLAGS, type OidcFlags } from '../oidc/flags.js';
import { printOidcToken } from '../oidc/get-token.js';
import type { LoginFlags } from '../oidc/login.js';
import type { UpdateFlags } from '../oidc/update-kubeconfig.js';

export function define(oidc: Command, io: Io): void {
  const getToken = oidc
    .command('get-token')
    .description(
      "Print a person's OIDC token, as a kubectl credential plugin with kubelogin's flags",
    )
    .action((flags: OidcFlags) => printOidcToken(flags, io));
  addExamples(
    addFlags(getToken, GET_OIDC_TOKEN_FLAGS),
    'iamkube oidc get-token --oidc-issuer-url https://id.example.com --oidc-client-id kubernetes',
  );

  const login = oidc
    .command('login')
    .description('Start a new login for a context that runs `oidc get-token`')
    .option('--kubeconfig <file>', "default: kubectl's")
    .option('--context <name>', 'default: the current one')
    .option('--use-device-code', 'log in with a browser on any machine')
    .option('--no-browser', 'only print the URL')
    .action(async (flags: LoginFlags) => (await import('../oidc/login.js')).run(flags, io));
  addExamples(login, 'iamkube oidc login', 'iamkube oidc login --context prod --use-device-code');

  defineUpdateKubeconfig(oidc.command('update-kubeconfig'), io);
}

function defineUpdateKubeconfig(command: Command, io: Io): void {
  const aboutServer = ['server', 'serverCaFile', 'tlsServerName', 'proxyUrl'];
  command
    .description("Add a context that logs in with OIDC, or point kubelogin's users at iamkube")
    .option('--server <url>', 'the cluster, or the proxy in front of it')
    .option('--server-ca-file <file>', "the server's CA, in PEM (default: the system's roots)")
    .option('--tls-server-name <name>', "the name in the server's certificate, if not its host")
    .option('--proxy-url <url>', 'proxy between kubectl and the server', proxyUrl)
    .addOption(
      new Option('--from-context <name>', 'copy the server and its CA from this context').conflicts(
        aboutServer,
      ),
    )
    .option('--alias <name>', "name of the context (default: the user's)")
    .option('--user-alias <name>', 'name of the user (default: oidc:HOST)')
    .option('-n, --namespace <name>', "the context's namespace");
  // `--convert` keeps each user's settings, so it takes none of those above.
  const settings = addFlags(command, OIDC_FLAGS).options.map((option) => option.attributeName());
  command
    .addOption(new Option('--convert', "point kubelogin's users at iamkube").conflicts(settings))
    .option('--kubeconfig <file>', 'default: the files in KUBECONFIG, or ~/.kube/config')
    .option('--command <path>', 'executable that kubectl runs', executable, 'iamkube')
    .option('--dry-run', 'print the change as a diff, and write nothing')
    .action(async (flags: UpdateFlags) => {
      const warning = checkCommand(flags, command.getOptionValueSource('command') === 'cli', io);
      await (await import('../oidc/update-kubeconfig.js')).run(flags, io);
      if (warning) warn(io, warning);
    });
  addExamples(
    command,
    'iamkube oidc update-kubeconfig --server https://k8s.example.com --oidc-issuer-url https://id.example.com --oidc-client-id kubernetes --oidc-extra-scope email,offline_access',
    'iamkube oidc update-kubeconfig --convert --dry-run',
  );
}
