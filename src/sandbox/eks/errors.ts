import type { CommonErrors } from '../api/rest.js';
import { AwsError } from '../sts/protocol.js';

/** From EKS's service model. */
const STATUS = {
  BadRequest: 400,
  InvalidParameter: 400,
  InvalidRequest: 400,
  ResourceLimitExceeded: 400,
  NotFound: 404,
  ResourceNotFound: 404,
  ResourceInUse: 409,
};

export const COMMON_ERRORS: CommonErrors = {
  AccessDenied: [403, 'AccessDeniedException'],
  ExpiredToken: [403, 'ExpiredTokenException'],
  IncompleteSignature: [403, 'IncompleteSignatureException'],
  InvalidClientTokenId: [403, 'UnrecognizedClientException'],
  MissingAuthenticationToken: [403, 'MissingAuthenticationTokenException'],
  RequestEntityTooLarge: [413, 'RequestEntityTooLargeException'],
  ServiceFailure: [500, 'ServerException'],
  SignatureDoesNotMatch: [403, 'InvalidSignatureException'],
  Throttling: [429, 'ThrottlingException'],
};

export function eksError(name: keyof typeof STATUS, message: string): AwsError {
  return new AwsError(STATUS[name], `${name}Exception`, message);
}
