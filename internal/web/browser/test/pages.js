// The cases that need no Kubernetes. One process runs them all, so that they share a browser.

import "./settings.js";
import "./values.js";
import "./value-sets.js";
import "./rollouts.js";
import "./proposals.js";
import "./forms.js";
import "./access.js";
import "./markup.js";
import "./placement.js";
import "./overlay-edits.js";
import "./restore.js";
import "./adoption.js";
import "./agents.js";
import "./agent-install.js";
import "./releases.js";
import "./keys.js";
import "./roles.js";
import "./audit.js";
import "./webhooks.js";
import "./fleet.js";
import "./long-names.js";
import "./tour.js";
