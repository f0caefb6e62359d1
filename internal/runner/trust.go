package runner

import (
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// noteTrust says which ServiceAccount the cloud has to trust, since no preflight can ask the cloud.
func (r *runner) noteTrust(s *step) {
	var workloads []placement.Workload
	for _, workload := range s.report.Workloads {
		workloads = append(workloads, workload.Workload)
	}
	if subject := check.TrustSubject(r.started.Record, workloads); subject != "" && s.Component == component.NA {
		r.out.Note("The trust of %s has to name the ServiceAccount %s.", r.started.Record[values.Identity], subject)
	}
}
