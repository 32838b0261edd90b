// Keeps passwords and tokens out of the addresses that patchq prints and stores.

/**
 * A URL or path that holds no secret. It lacks the login, and a value of its query that may be a token is `***`.
 * `addressOf` alone makes one, so nothing that a person wrote can be stored in its place by mistake.
 */
export type Address = string & { readonly [PUBLIC]: true };

declare const PUBLIC: unique symbol;

const HIDDEN = "***";
/** The start of what follows `://`, up to the `@`. The second form has a slash in its password: what follows the colon is no port. */
export const LOGIN = /^(?:[^/]*|[^/:@[]*:(?!\d*(?:\/|$)).*)@/s;
/** Any name may be a token's. So a value stays only if it is known to say which file is meant. */
const PLAIN_NAME = /^(at|download|file|filename|format|h|hb|path|prefix|ref|ref_type|rev|sf|sha|tag|version)$/i;
const PLAIN_VALUE =
  /^(|[01]|true|false|snapshot|[\w./-]*\{version\}[\w./-]*|v?\d{1,4}(\.\d{1,4})+|[\w./-]+\.(git|zip|tgz|tar(\.\w+)?))$/;

interface Parts {
  scheme: string;
  /** With its `@`. */
  login: string;
  /** The host and the path. */
  place: string;
  /** The parameters of the query and the fragment, each with the sign before it. */
  parameters: string[];
}

export function addressOf(written: string): Address {
  const parts = partsOf(written);
  if (!parts) return written as Address;
  const { scheme, login, place, parameters } = parts;
  // Over HTTP a token is often the user's name. SSH needs the name, and takes no token.
  const user = isHttp(scheme) ? "" : login.replace(/:.*/s, "@");
  return (scheme + user + place + parameters.map(hidden).join("")) as Address;
}

/** An address with the secrets of another, as a person wrote that. Only the same server gets them. */
export function withSecretsOf(address: Address, written: string): string {
  if (addressOf(written) === address) return written;
  const [own, other] = [partsOf(address), partsOf(written)];
  const serverOf = ({ scheme, place }: Parts): string => scheme + place.replace(/\/.*/s, "");
  if (!own || !other || serverOf(own) !== serverOf(other)) return address;
  const lent = (parameter: string): string =>
    other.parameters.find((one) => hidden(one).slice(1) === parameter.slice(1))?.slice(1) ?? parameter.slice(1);
  const query = own.parameters.map((parameter) => parameter.charAt(0) + lent(parameter));
  return own.scheme + (own.login || other.login) + own.place + query.join("");
}

function partsOf(written: string): Parts | undefined {
  const [, scheme, rest] = /^(?!file:)([\w+.:-]+:\/\/)(.*)$/s.exec(written) ?? [];
  if (scheme === undefined || rest === undefined) return undefined;
  const login = LOGIN.exec(rest)?.[0] ?? "";
  const query = isHttp(scheme) ? (/[?#].*/s.exec(rest.slice(login.length))?.[0] ?? "") : "";
  const place = rest.slice(login.length, rest.length - query.length);
  return { scheme, login, place, parameters: query.match(/[?#&;][^#&;]*/g) ?? [] };
}

function hidden(parameter: string): string {
  // A token in base64 may end in `=`, and has no name then.
  const [, name, value = parameter.slice(1)] = /^.([\w.[\]-]+)=(?!=*$)(.*)$/s.exec(parameter) ?? [];
  if (PLAIN_NAME.test(name ?? "") || PLAIN_VALUE.test(value)) return parameter;
  return (
    parameter.slice(0, parameter.length - value.length) + (value.includes("{version}") ? `${HIDDEN}{version}` : HIDDEN)
  );
}

function isHttp(scheme: string): boolean {
  return /(https?|ftps?):\/\/$/i.test(scheme);
}
