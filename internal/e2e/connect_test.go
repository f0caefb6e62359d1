package e2e

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func connectCommand(s *scene, provider, name string) string {
	return s.command("/agent/sh?" + url.Values{"provider": {provider}, "cluster_name": {name}}.Encode())
}

// connectedRecord returns the one record that is bound.
func connectedRecord(s *scene) api.Cluster {
	s.tb.Helper()
	var bound []api.Cluster
	for _, record := range apptest.Data[api.ClusterPage](s.console.Call(http.MethodGet, "/clusters", nil)).Items {
		if record.KubeSystemUID != nil {
			bound = append(bound, record)
		}
	}
	require.Len(s.tb, bound, 1)
	return bound[0]
}

// connectCLIs stands in for every cloud's CLI, so that no test can reach a real one.
func connectCLIs(s *scene, body string) {
	for _, name := range []string{"aws", "az", "gcloud", "scw"} {
		require.NoError(s.tb, os.WriteFile(filepath.Join(s.bin, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	}
}

func TestConnectRegistersAndBindsOnEveryProvider(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	uid := s.tool("kubectl", "get", "namespace", "kube-system", "--output", "jsonpath={.metadata.uid}")
	connectCLIs(s, `case "${0##*/} $*" in
  'aws sts get-caller-identity '*) echo 000011112222 ;;
  'az account show '*) printf 'subscription-1\r\n' ;;
  'gcloud config get-value project') echo 'Your active configuration is: [default]' >&2; echo project-1 ;;
  'scw config get default-project-id') echo project-2 ;;
  *) exit 1 ;;
esac`)
	s.putSet("on-gcp", object{"selector": "console/provider=gcp"})
	s.unchangedBy(func() {
		for provider, account := range map[string]string{
			"aws": "000011112222", "azure": "subscription-1", "gcp": uid, "scaleway": "project-2", "universal": "default",
		} {
			text := connectCommand(s, provider, "fresh")
			s.paste(text).succeeds("Connected fresh").omits(commandTokenStart)
			record := connectedRecord(s)
			require.Equal(t, []string{"fresh", provider, "region-1", account, uid},
				[]string{record.ClusterName, string(record.CloudProvider), record.Region, record.AccountID, *record.KubeSystemUID})
			require.Equal(t, provider == "gcp", len(record.ValueSets) == 1, "a new record gets the sets that match it")
			if provider == "gcp" {
				require.Equal(t, "project-1", *record.ProjectID)
				s.paste(text).succeeds(record.ClusterID)
			}
			s.console.Call(http.MethodDelete, "/clusters/"+record.ClusterID, nil).Expect(http.StatusOK)
		}
	})
}

func TestConnectKeepsARecordThatWasMadeInAdvance(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{})
	s.console.Call(http.MethodPatch, "/clusters/"+s.id, object{"identity": "arn:aws:iam::012345678901:role/na"}).Expect(http.StatusOK)
	s.save(object{"preRunCommand": "exit 1"})
	before, text := s.record(), connectCommand(s, "aws", "demo")
	connectCLIs(s, "echo 'Please sign in'; exit 1")

	s.paste(text).fails("account could not be found", "CLOUDPILOT_ACCOUNT_ID")
	s.paste(strings.Replace(text, "CLUSTER_NAME='demo'", "CLUSTER_NAME='prod'", 1), "CLOUDPILOT_ACCOUNT_ID=012345678901").fails("CLUSTER_NAME was edited")
	require.Equal(t, before, s.record())

	s.paste(text, "CLOUDPILOT_ACCOUNT_ID=012345678901").succeeds(s.id)
	after := connectedRecord(s)
	after.KubeSystemUID = nil
	require.Equal(t, before, after)

	s.paste(connectCommand(s, "universal", "second")).fails(`bound to another record, "demo"`)
	require.Len(t, apptest.Data[api.ClusterPage](s.console.Call(http.MethodGet, "/clusters", nil)).Items, 1)
}

func TestCommandThatNamesNoClusterUsesTheBoundRecord(t *testing.T) {
	t.Parallel()
	const unnamed = "/workloadautoscaler/sh"
	s := newScene(t, setup{provider: "universal"})
	s.cluster.AddStorageClass(t, "inherited", storagev1.VolumeBindingWaitForFirstConsumer, false)
	s.save(object{
		"enableNodeAgent": true, "storageClass": "standard", "postRunCommand": "echo post run ran",
		"preRunCommand": "export ENABLE_NODE_AGENT=true STORAGE_CLASS=standard\n" + waValues("podAnnotations:\n  note: |\n    end\n\n      a\tb\\"),
	})
	text := s.command(unnamed)
	require.NotContains(t, text, "ENABLE_NODE_AGENT")
	stranger := s.console.As(*s.console.NewKey("operator", s.console.AddCluster("universal", "other")).Key)

	s.unchangedBy(func() {
		s.paste(text).fails("No record", "command connect")
		s.paste(connectCommand(s, "universal", "demo")).succeeds(s.id)
		s.paste(apptest.Data[string](stranger.Call(http.MethodGet, unnamed, nil))).fails("No record").omits("demo")
		s.paste(text, "ENABLE_NODE_AGENT=no").fails("ENABLE_NODE_AGENT must be true or false")
		s.paste(text, "STORAGE_CLASS=absent").fails("STORAGE_CLASS names absent")
	})
	s.paste(text, "ENABLE_NODE_AGENT=false", "STORAGE_CLASS=inherited").succeeds().omits("post run ran", commandTokenStart)

	require.Equal(t, object{
		"nodeAgent": object{"enable": false}, "victoriaMetrics": object{"storageClass": "inherited"}, "podAnnotations": object{"note": "end\n\n  a\tb\\\n"},
	}, s.values(waRelease))
}
