import fs from "node:fs";
import { delimiter, join } from "node:path";
import { rootCertificates } from "node:tls";
import { ifPossible, listFolder } from "../system/files.js";

/** Node's certificate authorities, those that curl's variables name, and `more`. Nothing, if there are only Node's. */
export function trustedCertificates(more: readonly string[] = []): string[] | undefined {
  const { SSL_CERT_DIR = "", NODE_EXTRA_CA_CERTS } = process.env;
  const bundles = ["CURL_CA_BUNDLE", "SSL_CERT_FILE"].flatMap((name) => {
    const path = process.env[name];
    const text = path ? read(path) : [];
    if (path && text.length === 0) throw new Error(`${name} names ${path}, which cannot be read`);
    return text;
  });
  // OpenSSL reads only the files that `openssl rehash` has named.
  const hashed = SSL_CERT_DIR.split(delimiter)
    .filter(Boolean)
    .flatMap((folder) =>
      listFolder(folder).flatMap((name) => (/^\w{8}\.\d+$/.test(name) ? read(join(folder, name)) : [])),
    );
  if (bundles.length + hashed.length + more.length === 0) return undefined;
  return [
    ...rootCertificates,
    ...(NODE_EXTRA_CA_CERTS ? read(NODE_EXTRA_CA_CERTS) : []),
    ...bundles,
    ...hashed,
    ...more,
  ];
}

function read(path: string): string[] {
  return ifPossible(() => [fs.readFileSync(path, "utf8")]) ?? [];
}
