// The cases that need no Kubernetes. One process runs them all, so that they share a browser.

import "./settings.js";
import "./access.js";
import "./markup.js";
import "./tour.js";
