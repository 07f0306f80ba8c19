// Every page loads this. Each part does nothing where the page has nothing of its kind.

import { startDrafts } from "./drafts.js";
import { startFiles } from "./files.js";
import { startForms } from "./forms.js";
import { startKeys } from "./keys.js";
import { startLineComments } from "./line-comments.js";
import { startLive } from "./live.js";
import { startTree } from "./tree.js";

startDrafts();
startForms();
startLineComments();
startFiles();
startTree();
startKeys();
startLive();
