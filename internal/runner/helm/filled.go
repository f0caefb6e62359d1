package helm

import (
	"encoding/json"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// filledAnnotation says where a revision's values were filled from references, so that a later run can mask them
// without knowing the stored values. It is on the chart, which Helm stores with a revision and keeps in a rollback.
const filledAnnotation = "cloudpilot-console/filled"

// NoteFilled has the revision that a change makes say where its values were filled.
func (c *Change) NoteFilled(filled []values.Filled) {
	if len(filled) > 0 {
		encoded, _ := json.Marshal(filled) // It holds only strings and numbers.
		c.Chart = c.Chart.WithAnnotation(filledAnnotation, string(encoded))
	}
}

func filledOf(chart *chartv2.Metadata) (filled []values.Filled) {
	_ = json.Unmarshal([]byte(chart.Annotations[filledAnnotation]), &filled) // Most revisions have none.
	return filled
}
