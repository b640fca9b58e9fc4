// The environment and the shared files, read as the AWS CLI reads them.
import type { Env } from '../../core/env.js';
import { IamKubeError } from '../../core/error.js';
import { quote } from '../../core/quote.js';
import { sharedFilePaths } from './environment.js';
import { type IniSection, parseIni, type Setting } from './ini.js';
import { InputFiles } from './input-files.js';
import type { AwsSettings } from './settings.js';
import { shellWords } from './shell-words.js';

export interface Profile {
  readonly name: string;
  /** The keys of both files; the credentials file wins. */
  readonly keys: IniSection;
  readonly inConfigFile: IniSection;
  readonly inCredentialsFile: IniSection;
}

type IniFile = ReadonlyMap<string, IniSection>;

const EMPTY: IniSection = new Map();

/** The first of these variables that is set and not empty. */
export function fromEnv(env: Env, ...names: string[]): Setting | undefined {
  const from = names.find((name) => env[name]);
  return from ? { value: env[from] ?? '', from } : undefined;
}

export function invalidProfile({ from }: Setting, message: string): IamKubeError {
  return new IamKubeError('profile-invalid', `${from}: ${message}`);
}

export class AwsConfig {
  readonly settings: AwsSettings;
  readonly files: InputFiles;
  readonly profile: Profile;
  /** The flag or variable that chose the profile, or undefined if none did. */
  readonly profileFrom: string | undefined;
  /** By kind and name, such as `profile prod` or `sso-session corp`. */
  readonly #config: readonly IniFile[];
  readonly #credentials: readonly IniFile[];

  constructor(settings: AwsSettings, files = new InputFiles()) {
    this.settings = settings;
    this.files = files;
    const paths = sharedFilePaths(settings);
    this.#config = paths.config.flatMap((path) => files.parse(path, parseConfigFile) ?? []);
    this.#credentials = paths.credentials.flatMap((path) => files.parse(path, parseIni) ?? []);

    const chosen = settings.profile
      ? { value: settings.profile, from: '--profile' }
      : this.#profileOfEnv();
    this.profileFrom = chosen?.from;
    this.profile = chosen ? this.requireProfile(chosen) : this.#profile('default');
  }

  requireProfile({ value: name, from }: Setting): Profile {
    if (this.#hasProfile(name)) return this.#profile(name);
    const paths = Object.values(sharedFilePaths(this.settings)).flat().join(' or ');
    let fix = 'check the name with `aws configure list-profiles`';
    if (find(this.#config, `[${name}]`))
      fix = 'in the config file its header must start with "[profile "';
    if (find(this.#credentials, `profile ${name}`)) {
      fix = 'in the credentials file its header must not start with "[profile "';
    }
    throw new IamKubeError(
      'profile-missing',
      `${from}: no profile ${quote(name)} in ${paths}; ${fix}`,
    );
  }

  section(kind: 'sso-session' | 'services', name: Setting): IniSection {
    const section = find(this.#config, `${kind} ${name.value}`);
    if (section) return section;
    const message = `the config file has no ${kind} section named ${quote(name.value)}; add it`;
    throw invalidProfile(name, message);
  }

  /** The names of the config file's sections of one kind. */
  sectionNames(kind: 'profile' | 'sso-session'): string[] {
    const headers = new Set(this.#config.flatMap((sections) => [...sections.keys()]));
    return [...headers]
      .filter((it) => it.startsWith(`${kind} `))
      .map((it) => it.slice(kind.length + 1));
  }

  /** The profiles of both files. */
  profileNames(): string[] {
    const withKeys = this.#credentials.flatMap((sections) => [...sections.keys()]);
    return [...new Set([...this.sectionNames('profile'), ...withKeys])];
  }

  /** A setting from its variable, `AWS_` and the key in capitals, or else from the profile. */
  get(key: string): Setting | undefined {
    const found =
      fromEnv(this.settings.env, `AWS_${key.toUpperCase()}`) ?? this.profile.keys.get(key);
    return found?.value ? found : undefined;
  }

  /** How to ask for an MFA code, or undefined when nobody could answer. */
  prompt(): AwsSettings['promptMfa'] {
    return this.settings.isInteractive?.() === false ? undefined : this.settings.promptMfa;
  }

  isOn(key: string): boolean {
    return this.get(key)?.value.toLowerCase() === 'true';
  }

  #profileOfEnv(): Setting | undefined {
    const { env, sso, isProfileOptional = sso !== undefined } = this.settings;
    const named = fromEnv(env, 'AWS_PROFILE', 'AWS_DEFAULT_PROFILE');
    return named && isProfileOptional && !this.#hasProfile(named.value) ? undefined : named;
  }

  #hasProfile(name: string): boolean {
    return !!(find(this.#config, `profile ${name}`) ?? find(this.#credentials, name));
  }

  #profile(name: string): Profile {
    const inConfigFile = find(this.#config, `profile ${name}`) ?? EMPTY;
    const inCredentialsFile = find(this.#credentials, name) ?? EMPTY;
    const keys = new Map([...inConfigFile, ...inCredentialsFile]);
    return { name, keys, inConfigFile, inCredentialsFile };
  }
}

/** A later file overrides an earlier one, key by key. */
function find(files: readonly IniFile[], name: string): IniSection | undefined {
  const found = files.flatMap((sections) => sections.get(name) ?? []);
  return found.length > 0 ? new Map(found.flatMap((keys) => [...keys])) : undefined;
}

/** Within one file, the later of [default] and [profile default] replaces the other whole. */
function parseConfigFile(bytes: Buffer, path: string): IniFile {
  const sections = [...parseIni(bytes, path)];
  return new Map(sections.map(([header, keys]) => [configSectionName(header), keys]));
}

/** The AWS CLI looks only at how a header starts, so `[profiles a]` is a profile and `[ profile a]` is not. */
function configSectionName(header: string): string {
  if (header === 'default') return 'profile default';
  const kind = /^(profile|sso-session|services)/.exec(header)?.[0];
  const words = kind ? shellWords(header) : undefined;
  return words?.length === 2 ? `${kind} ${words[1]}` : `[${header}]`;
}
