import { fromText } from "../base/bytes.js";
import { writeAtomic } from "../system/files.js";
import { generatedFiles } from "./generated.js";

for (const [path, text] of Object.entries(generatedFiles())) writeAtomic(path, fromText(text));
