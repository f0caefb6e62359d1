package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog"
)

// History is the revisions of a Helm release, oldest first. It is empty if there is no such release.
type History []Revision

// Revision is one revision of a Helm release. Helm's description of it is left out, since that may quote values.
type Revision struct {
	Number int `json:"number"`
	// Status is Helm's word, such as deployed or pending-upgrade.
	Status       string `json:"status"`
	ChartVersion string `json:"chartVersion"`
	// Chart is the chart's name. The shell installer and older runners send none.
	Chart string `json:"chart,omitempty"`
	// Sample means that the chart describes itself as one. It is sent along with Chart.
	Sample bool `json:"sample,omitempty"`
	// RollbackTo is the revision that this one is a rollback to, or 0.
	RollbackTo int `json:"rollbackTo,omitempty"`
	// Content is the number of the first revision with the same chart and values, and Installed is when the release was
	// first installed. The shell installer and older runners send neither.
	Content   int       `json:"content,omitempty"`
	Installed time.Time `json:"installed,omitzero"`
}

// RollbackTarget reads RollbackTo from Helm's description, which is the only place where Helm 3 keeps it.
func RollbackTarget(description string) int {
	number, _ := strings.CutPrefix(description, "Rollback to ")
	target, _ := strconv.Atoi(number) // Any other description gives 0.
	return target
}

// Version returns the chart's version, or nil if it cannot be read.
func (r Revision) Version() *semver.Version {
	version, _ := semver.NewVersion(r.ChartVersion)
	return version
}

// Newest returns the last revision, which is zero if there is none.
func (h History) Newest() Revision {
	if len(h) == 0 {
		return Revision{}
	}
	return h[len(h)-1]
}

// revision is zero if the history has none with this number.
func (h History) revision(number int) Revision {
	for _, revision := range h {
		if revision.Number == number {
			return revision
		}
	}
	return Revision{}
}

// exists reports whether the release is there in any state but removed or being removed.
func (h History) exists() bool {
	return len(h) > 0 && !strings.HasPrefix(h.Newest().Status, "uninstall")
}

// Deployed returns the revision that was last deployed. A release whose first install failed has none.
func (h History) Deployed() (Revision, bool) {
	// A rollback that was cut short leaves the revision that it was undoing marked as deployed.
	if newest := h.Newest(); newest.Status == "pending-rollback" {
		for _, revision := range h {
			if revision.Number == newest.RollbackTo {
				return revision, true
			}
		}
	}
	if h.exists() {
		for _, status := range []string{"deployed", "superseded"} {
			for _, revision := range slices.Backward(h) {
				if revision.Status == status {
					return revision, true
				}
			}
		}
	}
	return Revision{}, false
}

// hadNewer reports whether a chart newer than this one was ever applied, as far back as Helm remembers.
func (h History) hadNewer(chart catalog.Chart) bool {
	return slices.ContainsFunc(h, func(revision Revision) bool { return revision.Version() != nil && chart.Downgrades(revision.Version()) })
}

// live returns the revision whose values and objects count as the release's own.
func (h History) live() Revision {
	deployed, _ := h.Deployed()
	return cmp.Or(deployed, h.Newest())
}

// Recovery is what has to happen before Helm can change a release that a failed or killed run left behind.
type Recovery string

// The recoveries.
const (
	NoRecovery Recovery = ""
	// RollBack returns to the revision that was last deployed. Otherwise what a failed upgrade changed would stay live.
	RollBack Recovery = "roll-back"
	// UpgradeOver is for an agent that makes the same upgrade as a run which was cut short in Helm. The workloads may
	// have the change already, and a rollback would take it away only to bring it again.
	UpgradeOver Recovery = "upgrade-over"
	// InstallOver upgrades a first install that failed.
	InstallOver Recovery = "install-over"
	// Clear uninstalls a release that was never deployed, and that Helm refuses to upgrade.
	Clear Recovery = "clear"
)

// recovery returns what the release needs, and a sentence that says why.
func (h History) recovery() (Recovery, string) {
	newest := h.Newest()
	if len(h) == 0 || newest.Status == "deployed" {
		return NoRecovery, ""
	}
	state := fmt.Sprintf("Revision %d is %s", newest.Number, newest.Status)
	if deployed, ok := h.Deployed(); ok {
		return RollBack, fmt.Sprintf("%s, so the release first goes back to revision %d.", state, deployed.Number)
	}
	if newest.Status == "failed" {
		return InstallOver, state + ", and will be installed over."
	}
	return Clear, state + " and none is deployed, so the release is first cleared."
}
