/** Who signed a request, according to STS. */
export interface AwsIdentity {
  /** As STS gave it, such as `arn:aws:sts::111122223333:assumed-role/Admin/alice`. */
  readonly arn: string;
  /** For an assumed role, the role's ARN without its path; otherwise the same as `arn`. */
  readonly canonicalArn: string;
  readonly accountId: string;
  /** The unique ID of the user or role, which changes if it is deleted and made again. */
  readonly userId: string;
  /** Empty unless the caller is an assumed role. Whoever assumes the role usually chooses it. */
  readonly sessionName: string;
  readonly accessKeyId: string;
  /** The STS host that the request was signed for. */
  readonly stsHost: string;
}

/** What signs a request. The AWS SDK's credential providers return this shape. */
export interface AwsCredentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}
