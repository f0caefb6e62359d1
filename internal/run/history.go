package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// history is what "helm history" says of a release, oldest first. It is empty if there is no such release.
type history []helmRevision

type helmRevision struct {
	Number int    `json:"revision"`
	Status string `json:"status"`
	// Chart is name-version, and both parts may hold hyphens.
	Chart       string `json:"chart"`
	Description string `json:"description"`
}

// chartVersion returns the version in Chart, or nil if it has none that can be read.
func (r helmRevision) chartVersion() *semver.Version {
	for rest := r.Chart; ; {
		_, after, found := strings.Cut(rest, "-")
		if !found {
			return nil
		}
		// Without the dot, the 2 of "my-2-chart-1.0.0" would pass for a version.
		if core, _, _ := strings.Cut(after, "-"); strings.Contains(core, ".") {
			if version, err := semver.NewVersion(after); err == nil {
				return version
			}
		}
		rest = after
	}
}

func (h history) newest() helmRevision {
	if len(h) == 0 {
		return helmRevision{}
	}
	return h[len(h)-1]
}

// exists reports whether the release is there in any state but removed or being removed.
func (h history) exists() bool {
	return len(h) > 0 && !strings.HasPrefix(h.newest().Status, "uninstall")
}

// good returns the revision that was last deployed. A release whose first install failed has none.
func (h history) good() (helmRevision, bool) {
	// A rollback that was cut short leaves the revision that it was undoing marked as deployed.
	if newest := h.newest(); newest.Status == "pending-rollback" {
		for _, revision := range h {
			if newest.Description == fmt.Sprintf("Rollback to %d", revision.Number) {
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
	return helmRevision{}, false
}

// live returns the revision whose values and objects count as the release's own.
func (h history) live() helmRevision {
	good, _ := h.good()
	return cmp.Or(good, h.newest())
}

// recovery is what has to happen before Helm can change a release that a failed or killed run left behind.
type recovery struct {
	// reason is empty if nothing has to.
	reason              string
	rollBack, uninstall bool
}

func (h history) recovery() recovery {
	newest := h.newest()
	if len(h) == 0 || newest.Status == "deployed" {
		return recovery{}
	}
	state := fmt.Sprintf("Revision %d is %s", newest.Number, newest.Status)
	if good, ok := h.good(); ok {
		return recovery{reason: fmt.Sprintf("%s, so the release first goes back to revision %d.", state, good.Number), rollBack: true}
	}
	if newest.Status == "failed" {
		return recovery{reason: state + ", and will be installed over."}
	}
	return recovery{reason: state + " and none is deployed, so the release is first cleared.", uninstall: true}
}
