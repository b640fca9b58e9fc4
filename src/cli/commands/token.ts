export { defineToken as define } from '../token/program.js';
