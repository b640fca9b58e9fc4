// The pages on which a person approves a login.
import type { ServerResponse } from 'node:http';
import { messageOf } from '../../core/error.js';
import { type Handler, type Response, readBody, send } from '../../http/server/http.js';
import { AwsError, escapeXml } from '../sts/protocol.js';
import { decide, requestAuthorization, undecidedRequest } from './consent.js';
import { type Logins, USER_NAME } from './logins.js';
import { invalidRequest } from './oidc.js';

const MAX_FORM_BYTES = 64 * 1024;
const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy':
    "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
};
const STYLE =
  ':root{color-scheme:light dark}body{font:1rem/1.5 system-ui;max-width:32rem;margin:4rem auto;padding:0 1rem}button,input{font:inherit;padding:.4rem 1rem}';
const CODE_FORM =
  '<form action="/device"><label>Enter the code that your terminal shows: <input name="user_code" autofocus required></label> <button>Next</button></form>';

/** By method and path. */
export function pagesOf(logins: Logins): Readonly<Record<string, Handler>> {
  function consentForm(id: string, note = ''): string {
    const { client } = undecidedRequest(logins, id);
    return `<p>Allow <b>${escapeXml(client.name)}</b> to reach your accounts as <b>${USER_NAME}</b>?</p>${note}
<form method="post" action="/decision"><input type="hidden" name="request" value="${encodeURIComponent(id)}">
<button name="decision" value="allow">Allow access</button> <button name="decision" value="deny">Deny</button></form>`;
  }

  return {
    'GET /authorize': page((query) => consentForm(requestAuthorization(logins, query))),
    'GET /device': page((query) => {
      const code = query.get('user_code')?.trim().toUpperCase();
      if (!code) return CODE_FORM;
      return consentForm(code, `<p>Check that your terminal shows <b>${escapeXml(code)}</b>.</p>`);
    }),
    'POST /decision': page((form) => {
      const decision = form.get('decision') === 'allow' ? 'allow' : 'deny';
      const outcome = `<p>The request was ${decision === 'allow' ? 'approved' : 'denied'}. You can close this tab.</p>`;
      return decide(logins, form.get('request') ?? '', decision) ?? outcome;
    }),
  };
}

/** `content` gets the query or the posted form, and gives HTML or an address to go to. */
function page(content: (members: URLSearchParams) => string | URL): Handler {
  return async (request, response) => {
    try {
      const form = await readBody(request, MAX_FORM_BYTES).then(String, (error: unknown) => {
        throw invalidRequest(messageOf(error));
      });
      const result = content(
        new URLSearchParams(form || new URL(`http://aws${request.url}`).search),
      );
      if (typeof result === 'string') sendPage(response, 200, result);
      else (response as ServerResponse).writeHead(303, { location: result.href }).end();
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      sendPage(response, error.status, `<p role="alert">${escapeXml(error.message)}</p>`);
    }
  };
}

function sendPage(response: Response, status: number, body: string): void {
  const title = 'Sandbox Identity Center';
  const html = `<!doctype html><html lang="en"><title>${title}</title><style>${STYLE}</style><h1>${title}</h1>${body}</html>`;
  send(response, status, 'text/html; charset=utf-8', html, HEADERS);
}
