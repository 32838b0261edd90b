// The log, the journal and a paused merge hold copies of manifests. Their secrets are left out where the manifest itself
// can give them back.
import { addressOf, withSecretsOf } from "../base/address.js";
import type { Bytes } from "../base/bytes.js";
import type { FileWrite } from "./file-write.js";

/** A quote ends an address, unless it is in the password. */
const URLS = /\b[a-z][\w+.-]{0,20}:\/\/(?:[^\s/]*@)?[^\s"']+/g;
/** A manifest cannot hold a NUL, so one marks an address that lacks its secrets. */
const MARKED = /\0([^\0]*)\0/g;

/** `manifests` are what the file may be when the copy is read. A secret that one of them lacks would be lost, so it stays. */
export function masked(text: Bytes, manifests: readonly Bytes[]): Bytes {
  const secrets = manifests.map(secretsIn);
  return text.replace(URLS, (url) => {
    const address = addressOf(url);
    return address !== url && secrets.every((known) => lent(address, known) === url) ? `\0${address}\0` : url;
  });
}

export function unmasked(text: Bytes, manifest: Bytes): Bytes {
  const known = secretsIn(manifest);
  return text.replace(MARKED, (_, stored: string) => lent(stored, known));
}

export function withoutSecrets(write: FileWrite, manifests: FileWrite["after"][] = [write.after]): FileWrite {
  const texts = manifests.map((file) => file?.data ?? "");
  return edited(write, (text) => masked(text, texts));
}

export function withSecretsFrom(write: FileWrite, manifest: Bytes): FileWrite {
  return edited(write, (text) => unmasked(text, manifest));
}

function secretsIn(manifest: Bytes): string[] {
  return [...new Set(manifest.match(URLS))].filter((url) => addressOf(url) !== url);
}

function lent(stored: string, known: readonly string[]): string {
  const address = addressOf(stored);
  const same = known.find((url) => addressOf(url) === address);
  return same ?? known.map((url) => withSecretsOf(address, url)).find((url) => url !== address) ?? address;
}

function edited({ path, before, after }: FileWrite, edit: (text: Bytes) => Bytes): FileWrite {
  const side = (file: FileWrite["before"]): FileWrite["before"] => file && { ...file, data: edit(file.data) };
  return { path, before: side(before), after: side(after) };
}
