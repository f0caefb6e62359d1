package clusterautoscaler

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

var capital = regexp.MustCompile(`[A-Z]`)

// set returns the settings that are set, with each name's words in lower case and joined by a separator.
func (c Config) set(separator string) map[string]any {
	var fields map[string]any
	encoded, _ := json.Marshal(c) // Its numbers have been checked, and the rest cannot fail.
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	_ = decoder.Decode(&fields)
	renamed := map[string]any{}
	for name, value := range fields {
		renamed[strings.ToLower(capital.ReplaceAllString(name, separator+"$0"))] = value
	}
	return renamed
}

// ScalewayRequest returns the path and the body of the PATCH that gives a Scaleway cluster the settings that are set, and only those.
func (c Config) ScalewayRequest(record values.Record) (path string, body []byte, err error) {
	switch {
	case record[values.CloudProvider] != string(values.Scaleway):
		return "", nil, refusal.Invalid.Errorf("Only a Scaleway cluster takes autoscaler settings by command. For this one, download them as values for the cluster-autoscaler chart.")
	case record[values.ProviderClusterID] == "":
		return "", nil, refusal.Invalid.Errorf("The command needs Scaleway's own ID for the cluster. Set providerClusterID in its record.")
	case c == Config{}:
		return "", nil, refusal.Invalid.Errorf("No autoscaler setting is set, so there is nothing to send.")
	}
	body, err = json.Marshal(map[string]any{"autoscaler_config": c.set("_")})
	// Terraform writes the ID after its region, as in fr-par/11111111-….
	id := strings.TrimPrefix(record[values.ProviderClusterID], record[values.Region]+"/")
	return "/k8s/v1/regions/" + url.PathEscape(record[values.Region]) + "/clusters/" + url.PathEscape(id), body, err
}

// ChartValues returns a values file for the upstream cluster-autoscaler chart.
func (c Config) ChartValues(record values.Record) ([]byte, error) {
	// The chart cuts a key at its first underscore, and prints a large number as 1e+06. So keys have hyphens, and every value is a string.
	arguments := map[string]string{}
	for flag, value := range c.set("-") {
		arguments[flag] = fmt.Sprint(value)
	}
	if delete(arguments, "scale-down-disabled"); c.ScaleDownDisabled != nil {
		arguments["scale-down-enabled"] = strconv.FormatBool(!*c.ScaleDownDisabled)
	}
	if c.Expander != nil {
		arguments["expander"] = strings.ReplaceAll(*c.Expander, "_", "-")
	}
	// Without a cluster name, the chart renders no Deployment and no error.
	tree := values.Tree{"extraArgs": arguments, "autoDiscovery": values.Tree{"clusterName": record[values.ClusterName]}}
	notes := []string{"Values for the cluster-autoscaler chart. Also set:", "- image.tag, to a version with the same minor as the cluster"}
	switch values.Provider(record[values.CloudProvider]) {
	case values.AWS:
		tree["cloudProvider"], tree["awsRegion"] = "aws", record[values.Region]
		notes = append(notes, "- an IAM role, in rbac.serviceAccount.annotations")
	case values.Azure:
		tree["cloudProvider"], tree["azureSubscriptionID"] = "azure", record[values.AccountID]
		notes = append(notes, "- azureResourceGroup, and a way to sign in such as azureUseWorkloadIdentityExtension")
	case values.GCP:
		tree["cloudProvider"] = "gce"
		notes = append(notes, "- autoscalingGroupsnamePrefix, with the name, minSize and maxSize of each instance group")
	case values.Universal:
		notes = append(notes, "- cloudProvider, which the chart otherwise takes to be aws, and that provider's own values")
	case values.Scaleway:
		return nil, refusal.Invalid.Errorf("Scaleway runs the autoscaler itself. Send it the settings with the cluster's autoscaler command.")
	}
	if arguments["expander"] == "priority" {
		notes = append(notes, "- expanderPriorities, without which the priority expander has nothing to go by")
	}
	text, err := yaml.Marshal(tree)
	return append([]byte("# "+strings.Join(notes, "\n# ")+"\n"), text...), err
}
