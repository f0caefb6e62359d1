package values_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const spot = "{key: kubernetes.azure.com/scalesetpriority, operator: Equal, value: spot, effect: NoSchedule}"

// recipe returns a built-in profile's recipe as it comes back from storage.
func recipe(t *testing.T, profile string, slot values.Slot, defaults string) (stored values.Recipe) {
	t.Helper()
	profiles, err := readProfiles(t, nil)
	require.NoError(t, err)
	encoded, err := json.Marshal(profiles[profile].Recipe(slot, tree(t, defaults)))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &stored))
	return stored
}

func tree(t *testing.T, text string) values.Tree {
	t.Helper()
	parsed := values.Tree{}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+text+"}"), &parsed))
	return parsed
}

func record(provider values.Provider, identity string) values.Record {
	return values.Record{
		values.CloudProvider: string(provider), values.ClusterName: "demo", values.AccountID: "012345678901",
		values.ProjectID: "project", values.ClusterLocation: "zone-a", values.Identity: identity,
	}
}

func TestNodeAutoscalerLayers(t *testing.T) {
	t.Parallel()
	const (
		resources = `resources: {requests: {cpu: "1", memory: 1Gi}}`
		name      = "settings: {clusterName: demo},"
		anyNode   = "affinity: {nodeAffinity: null},"
	)
	for provider, want := range map[values.Provider]struct{ generated, explicit, identity string }{
		values.AWS: {"controller: {" + resources + "}", anyNode + name, "serviceAccount: {annotations: {eks.amazonaws.com/role-arn: who}}"},
		values.Azure: {
			anyNode + "tolerations: [{key: CriticalAddonsOnly, operator: Exists}, " + spot + "], controller: {" + resources +
				`, env: [{name: AZURE_SUBSCRIPTION_ID, value: "012345678901"}, {name: LOCATION, value: zone-a}]}`,
			name, `serviceAccount: {annotations: {azure.workload.identity/client-id: who}}, podLabels: {azure.workload.identity/use: "true"}`,
		},
		values.GCP: {
			"controller: {" + resources + "}", "controller: {settings: {projectID: project, clusterName: demo, clusterLocation: zone-a}},",
			"serviceAccount: {annotations: {iam.gke.io/gcp-service-account: who}}, credentials: {enabled: false}",
		},
	} {
		for profile, affinity := range map[string]string{"cloudpilot": anyNode, "karpenter": ""} {
			t.Run(profile+" on "+string(provider), func(t *testing.T) {
				t.Parallel()
				fitted := recipe(t, profile, provider.Slot(component.NA), "")
				for identity, explicit := range map[string]string{"": want.explicit, "who": want.explicit + want.identity} {
					layers := fitted.Layers(values.Install{Record: record(provider, identity)})
					require.Equal(t, tree(t, strings.Replace(want.generated, anyNode, affinity, 1)), layers.Generated)
					require.Equal(t, tree(t, strings.Replace(explicit, anyNode, affinity, 1)), layers.Explicit)
				}
			})
		}
	}
}

func TestWorkloadAutoscalerLayers(t *testing.T) {
	t.Parallel()
	chosen := map[values.Choice]any{values.NodeAgent: true, values.Tracefs: false, values.StorageClass: "gp3", values.NodeAgentSelector: values.Tree{"a.b/c": "d"}}
	for _, profile := range []string{"cloudpilot", "karpenter"} {
		for _, provider := range values.Providers {
			generated := ""
			if provider == values.Azure {
				generated = fmt.Sprintf("%s, certGenerator: {%[1]s}, victoriaMetrics: {%[1]s}, nodeAgent: {%[1]s}", "tolerations: ["+spot+"]")
			}
			require.Equal(t, values.Layers{
				Generated: tree(t, generated),
				Cleared:   tree(t, "nodeAgent: {nodeSelector: null}"),
				Explicit:  tree(t, "nodeAgent: {enable: true, tracefs: {enabled: false}, nodeSelector: {a.b/c: d}}, victoriaMetrics: {storageClass: gp3}"),
			}, recipe(t, profile, values.WASlot, "").Layers(values.Install{Record: record(provider, "who"), Chosen: chosen}), "%s on %s", profile, provider)
		}
	}
}

func TestMappedPlaceholdersInDefaultsAreFilled(t *testing.T) {
	t.Parallel()
	fitted := recipe(t, "cloudpilot", "azure", `args: ["--name=${CLUSTER_NAME}", "${OTHER}"], untouched: "${OTHER}"`)
	generated := fitted.Layers(values.Install{Record: record(values.Azure, "")}).Generated
	require.Equal(t, []any{"--name=demo", "${OTHER}"}, generated["args"])
	require.NotContains(t, generated, "untouched")
}

func TestImageSourceReplacesTheRegistryHost(t *testing.T) {
	t.Parallel()
	const images = "image: {a: {repository: %s}, b: {repository: %s}, c: {repository: %s}}"
	install := values.Install{ImageSource: "mirror.example/team/"}
	fitted := recipe(t, "cloudpilot", values.WASlot, fmt.Sprintf(images, "public.example/x/a", "x/b", `"localhost:5000/c"`))
	require.Equal(t, tree(t, fmt.Sprintf(images, "mirror.example/team/x/a", "mirror.example/team/x/b", "mirror.example/team/c")), fitted.Layers(install).Explicit)
	require.Empty(t, fitted.Layers(values.Install{}).Explicit)

	for _, slot := range []values.Slot{"aws", "azure", "gcp"} {
		layers := recipe(t, "karpenter", slot, "controller: {image: {repository: public.example/na}}").Layers(install)
		repository, _ := values.Path{"controller", "image", "repository"}.Lookup(layers.Explicit)
		require.Equal(t, "mirror.example/team/na", repository)
	}
}
