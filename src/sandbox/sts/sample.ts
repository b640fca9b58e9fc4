/** The account that the sandbox serves when it is given no file. The keys work nowhere else. */
export const SAMPLE_ACCOUNT = `account: "111122223333"
users:
  - name: alice
    accessKeyId: SANDBOXKEYALICE
    secretAccessKey: sandbox-secret-alice
  - name: bob
    accessKeyId: SANDBOXKEYBOB
    secretAccessKey: sandbox-secret-bob
roles:
  - name: admin
  - name: viewer
  - name: unmapped
`;
