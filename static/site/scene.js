// The one module that a scene's page names. With two, WebKit runs the second before work.js has read the link.

import "../main.js";
import "./workbench.js";
