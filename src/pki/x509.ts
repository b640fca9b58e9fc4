// @peculiar/x509 throws at import unless this polyfill is loaded first, so import it only from here.
import 'reflect-metadata';

export * as x509 from '@peculiar/x509';
