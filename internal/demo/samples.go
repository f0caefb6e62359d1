package demo

import (
	"maps"
	"strings"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// sample is one cluster of the demo fleet.
type sample struct {
	team, env string
	provider  values.Provider
	region    string
	// story gives the cluster its history and its conditions.
	story func(*sampleCluster) error
}

var shopProd = sample{"shop", "prod", values.AWS, "us-west-2", withPreRun}

var samples = []sample{
	{"shop", "dev", values.AWS, "us-west-2", healthy},
	{"shop", "staging", values.AWS, "us-west-2", pending},
	shopProd,
	{"search", "dev", values.Azure, "westeurope", healthy},
	{"search", "staging", values.Azure, "westeurope", drifted},
	{"search", "prod", values.Azure, "westeurope", behind},
	{"data", "dev", values.GCP, "us-central1", healthy},
	{"data", "staging", values.GCP, "us-central1", unhealthy},
	{"data", "prod", values.GCP, "us-central1", healthy},
	{"media", "dev", values.Scaleway, "fr-par", healthy},
	{"media", "staging", values.AWS, "eu-central-1", failedUpgrade},
	{"media", "prod", values.Universal, "on-premises", healthy},
}

// sampleLabels are on every record, so that an export or a webhook says what it is, too.
var sampleLabels = label.Set{"sample": "true"}

func (s sample) record() cluster.Record {
	record := cluster.Record{
		Name: strings.Join([]string{"sample", s.team, s.env}, "-"), Provider: s.provider, Region: s.region,
		AccountID: "sample-account", Labels: label.Set{"team": s.team, "env": s.env},
	}
	maps.Copy(record.Labels, sampleLabels)
	switch s.provider {
	case values.AWS:
		record.AccountID = "111122223333" // The account of AWS's own examples.
		record.Identity = "arn:aws:iam::111122223333:role/sample-autoscaler"
	case values.GCP:
		record.ProjectID = "sample-project"
	default:
	}
	return record
}

// sampleSets are saved in this order, so one that stands twice has a history.
var sampleSets = []struct {
	name, selector     string
	priority           int
	naValues, waValues string
}{
	{"sample-base", "sample=true", 0, "podLabels:\n  team: ${labels.team}\n", ""},
	{"sample-base", "sample=true", 0, "podLabels:\n  team: ${labels.team}\n", "podLabels:\n  team: ${labels.team}\n"},
	{"sample-dev", "env=dev", 10, "logLevel: debug\n", "logLevel: debug\n"},
	{"sample-prod", "env=prod", 10, "podAnnotations:\n  example.com/on-call: ${labels.team}\n", "replicas: 2\n"},
}

const (
	// olderRelease is the sample release before the newest.
	olderRelease = "0.8.1"

	sampleValues = `# Keep the controller on the system nodes.
nodeSelector:
  node-role: system
tolerations+:
  - key: dedicated
    operator: Equal
    value: system
    effect: NoSchedule
`
	samplePreRun = `# A sample. It runs in your shell, before the install.
echo "Installing on $CLUSTER_NAME"
`
)
