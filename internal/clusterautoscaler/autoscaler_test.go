package clusterautoscaler_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/clusterautoscaler"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

func apply(t *testing.T, provider values.Provider, text string) (clusterautoscaler.Config, error) {
	t.Helper()
	var patch clusterautoscaler.Patch
	require.NoError(t, json.Unmarshal([]byte(text), &patch))
	return clusterautoscaler.Config{}.Apply(patch, provider)
}

func recordOn(provider values.Provider) values.Record {
	return values.Record{values.CloudProvider: string(provider), values.ClusterName: "007", values.Region: "fr-par", values.AccountID: "account"}
}

func TestEachSettingHasItsRange(t *testing.T) {
	t.Parallel()
	durations := [2]string{`"0" "0s" "10m" "1h30m" "1.5h"`, `"" "10" "-1m" "1d" "10M" "9999999h" "` + strings.Repeat("1s", 51) + `"`}
	for name, texts := range map[string][2]string{
		"scaleDownDelayAfterAdd":        durations,
		"scaleDownUnneededTime":         durations,
		"scaleDownUtilizationThreshold": {"0.001 0.5 0.999", "0 1 -0.5 50 0.999999999 1e-60 1e300"},
		"estimator":                     {`"binpacking"`, `"" "Binpacking" "unknown_expander"`},
		"expander":                      {`"random" "most_pods" "least_waste" "priority" "price"`, `"" "least-waste" "grpc" "priority,random"`},
		"expendablePodsPriorityCutoff":  {"-2147483648 0 2147483647", "-2147483649 2147483648"},
		"maxGracefulTerminationSec":     {"0 4294967295", "-1 4294967296"},
	} {
		for value := range strings.FieldsSeq(texts[0]) {
			patch := fmt.Sprintf("{%q: %s}", name, value)
			config, err := apply(t, values.Scaleway, patch)
			require.NoError(t, err, patch)
			stored, err := json.Marshal(config)
			require.NoError(t, err)
			require.JSONEq(t, patch, string(stored))
		}
		for value := range strings.FieldsSeq(texts[1]) {
			_, err := apply(t, values.Scaleway, fmt.Sprintf("{%q: %s}", name, value))
			require.True(t, refusal.Invalid.Is(err), "%s: %s", name, value)
			require.ErrorContains(t, err, name+" must")
		}
	}
}

func TestTheSDKsWordsForNotSetUnset(t *testing.T) {
	t.Parallel()
	config, err := apply(t, values.Scaleway, `{"estimator": "unknown_estimator", "expander": "unknown_expander"}`)
	require.NoError(t, err)
	require.Zero(t, config)
}

func TestThePriceExpanderNeedsAPricingModel(t *testing.T) {
	t.Parallel()
	for _, provider := range values.Providers {
		_, err := apply(t, provider, `{"expander": "price"}`)
		require.Equal(t, provider == values.AWS || provider == values.Azure, err != nil, provider)
	}
}

func TestScalewayPathHasTheBareID(t *testing.T) {
	t.Parallel()
	for id, expected := range map[string]string{"abc": "abc", "fr-par/abc": "abc", "a/b?c": "a%2Fb%3Fc"} {
		record := recordOn(values.Scaleway)
		record[values.ProviderClusterID] = id
		path, _, err := clusterautoscaler.Config{Expander: new("price")}.ScalewayRequest(record)
		require.NoError(t, err)
		require.Equal(t, "/k8s/v1/regions/fr-par/clusters/"+expected, path)
	}
}

func TestChartValuesAreStringsUnderTheFlagsNames(t *testing.T) {
	t.Parallel()
	config, err := apply(t, values.AWS, `{
		"scaleDownDisabled": true, "scaleDownDelayAfterAdd": "0", "scaleDownUnneededTime": "5m", "scaleDownUtilizationThreshold": 0.65,
		"estimator": "binpacking", "expander": "most_pods", "ignoreDaemonsetsUtilization": true, "balanceSimilarNodeGroups": false,
		"expendablePodsPriorityCutoff": -1000000, "maxGracefulTerminationSec": 0}`)
	require.NoError(t, err)
	file, err := config.ChartValues(recordOn(values.AWS))
	require.NoError(t, err)
	require.YAMLEq(t, `
cloudProvider: aws
awsRegion: fr-par
autoDiscovery: {clusterName: "007"}
extraArgs:
  scale-down-enabled: "false"
  scale-down-delay-after-add: "0"
  scale-down-unneeded-time: 5m
  scale-down-utilization-threshold: "0.65"
  estimator: binpacking
  expander: most-pods
  ignore-daemonsets-utilization: "true"
  balance-similar-node-groups: "false"
  expendable-pods-priority-cutoff: "-1000000"
  max-graceful-termination-sec: "0"
`, string(file))
}

func TestChartValuesSayWhatEachProviderStillNeeds(t *testing.T) {
	t.Parallel()
	config := clusterautoscaler.Config{ScaleDownDisabled: new(false), Expander: new("priority")}
	for provider, expected := range map[values.Provider]struct{ own, note string }{
		values.AWS:       {"cloudProvider: aws, awsRegion: fr-par", "IAM role"},
		values.Azure:     {"cloudProvider: azure, azureSubscriptionID: account", "azureResourceGroup"},
		values.GCP:       {"cloudProvider: gce", "autoscalingGroupsnamePrefix"},
		values.Universal: {"", "cloudProvider"},
	} {
		file, err := config.ChartValues(recordOn(provider))
		require.NoError(t, err)
		require.YAMLEq(t, `{autoDiscovery: {clusterName: "007"}, extraArgs: {scale-down-enabled: "true", expander: priority}, `+expected.own+"}", string(file))
		for _, note := range []string{expected.note, "image.tag", "expanderPriorities"} {
			require.Regexp(t, "(?m)^# .*"+note, string(file))
		}
	}
}
