package cloud

import (
	"fmt"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Subject returns a ServiceAccount as the trust of the record's cloud identity has to name it. It is "" if the record
// has no identity.
func Subject(record values.Record, namespace, serviceAccount string) string {
	switch {
	case record[values.Identity] == "":
		return ""
	case values.Provider(record[values.CloudProvider]) == values.GCP:
		return fmt.Sprintf("serviceAccount:%s.svc.id.goog[%s/%s]", record[values.ProjectID], namespace, serviceAccount)
	}
	return fmt.Sprintf("system:serviceaccount:%s:%s", namespace, serviceAccount)
}
