package checkin

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
)

// watchOf says what an agent is to look at. Its ticket is a digest of that, and the database's time. A look that brings
// the ticket back began after that time, whatever the agent's clock says.
func watchOf(desired plan.Desired, of cluster.Cluster, now time.Time) protocol.Watch {
	watch := protocol.Watch{Components: run.Watched(desired, of), Variables: plan.ReferredTo(desired.Components...)}
	encoded, _ := json.Marshal(watch) // It is sent as JSON.
	sum := sha256.Sum256(encoded)
	watch.Ticket = fmt.Sprintf("%x.%d", sum[:16], now.UnixMicro())
	return watch
}

// readTicket returns what was watched, and since when. Text that is no ticket matches no watch.
func readTicket(ticket string) (digest string, since time.Time) {
	digest, number, _ := strings.Cut(ticket, ".")
	micros, _ := strconv.ParseInt(number, 10, 64)
	return digest, time.UnixMicro(min(max(micros, 0), lastTicketTime))
}

// lastTicketTime, in microseconds, is far ahead, and within what Postgres takes.
const lastTicketTime = 1 << 57

// answers reports whether a look was made for what is to be watched now.
func answers(look protocol.Look, watch protocol.Watch) bool {
	given, _ := readTicket(look.Ticket)
	wanted, _ := readTicket(watch.Ticket)
	for name := range watch.Components {
		if _, seen := look.Facts.Seen[name]; !seen {
			return false
		}
	}
	return given == wanted
}
