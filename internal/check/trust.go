package check

import (
	"cmp"
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// TrustSubject returns the ServiceAccount of the Node Autoscaler's controller, as the trust of the record's cloud
// identity has to name it. It is "" if the record has no identity, or the chart did not render.
func TrustSubject(record values.Record, workloads []placement.Workload) string {
	controller, found := controllerOf(workloads)
	if !found || record[values.Identity] == "" {
		return ""
	}
	account := cmp.Or(controller.Pod.ServiceAccountName, "default")
	if values.Provider(record[values.CloudProvider]) == values.GCP {
		return fmt.Sprintf("serviceAccount:%s.svc.id.goog[%s/%s]", record[values.ProjectID], controller.Namespace, account)
	}
	return fmt.Sprintf("system:serviceaccount:%s:%s", controller.Namespace, account)
}
