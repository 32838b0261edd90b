// The log holds copies of manifests. Their secrets are left out where the manifest itself can give them back.
import { addressOf, withSecretsOf } from "../base/address.js";
import type { Bytes } from "../base/bytes.js";
import type { FileWrite } from "./file-write.js";

const URLS = /\b[a-z][\w+.-]{0,20}:\/\/[^\s"']+/g;
/** A manifest cannot hold a NUL, so one marks an address that lacks its secrets. */
const MARKED = /\0([^\0]*)\0/g;

export function withoutSecrets(write: FileWrite): FileWrite {
  const after = write.after?.data ?? "";
  return edited(write, (text) => {
    const marked = text.replace(URLS, (url) => (addressOf(url) === url ? url : `\0${addressOf(url)}\0`));
    // A secret that the operation replaces must stay, or `undo` could not put it back.
    return restored(marked, after) === text ? marked : text;
  });
}

export function withSecretsFrom(write: FileWrite, manifest: Bytes): FileWrite {
  return edited(write, (text) => restored(text, manifest));
}

function restored(text: Bytes, manifest: Bytes): Bytes {
  const secret = (manifest.match(URLS) ?? []).filter((url) => addressOf(url) !== url);
  return text.replace(MARKED, (_, stored: string) => {
    const address = addressOf(stored);
    const same = secret.find((url) => addressOf(url) === address);
    return same ?? secret.map((url) => withSecretsOf(address, url)).find((url) => url !== address) ?? address;
  });
}

function edited({ path, before, after }: FileWrite, edit: (text: Bytes) => Bytes): FileWrite {
  const side = (file: FileWrite["before"]): FileWrite["before"] => file && { ...file, data: edit(file.data) };
  return { path, before: side(before), after: side(after) };
}
