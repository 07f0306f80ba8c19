// Every page loads this. Each part does nothing where the page has nothing of its kind.

import { startDrafts } from "./drafts.js";
import { startFiles } from "./files.js";
import { startForms } from "./forms.js";
import { startKeys } from "./keys.js";
import { startLineComments } from "./line-comments.js";
import { startLive } from "./live.js";
import { startMerging } from "./merging.js";
import { startNewTask } from "./new-task.js";
import { startNotifications } from "./notifications.js";
import { startPlace } from "./place.js";
import { startRecord } from "./record.js";
import { startTallies } from "./tallies.js";
import { startThreads } from "./threads.js";
import { startTree } from "./tree.js";
import { startUnsent } from "./unsent.js";

startDrafts();
startForms();
startUnsent();
startNewTask();
startMerging();
startLineComments();
startThreads();
startFiles();
startTallies();
startTree();
startRecord();
startKeys();
startPlace();
startNotifications();
startLive();
