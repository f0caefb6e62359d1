package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func TestProtectedClusterIsAdoptedAndUpgradedOnlyWithWhatWasApproved(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{helm: "helm3"})
	s.installAsGuideDoes("kube-system", "0.17.0", "aws", handValues, "--wait")
	s.save(object{"targetRelease": "0.7.0"})
	s.console.Call(http.MethodPut, "/approval-rules/all", object{"selector": ""}).Expect(http.StatusOK)
	key := s.console.Call(http.MethodPost, "/keys", object{"name": "second $(touch x) 'key'", "role": "operator"})
	second := s.console.As(*apptest.Data[api.Key](key).Key)

	s.run(adopt).fails("a second person has to approve", "Proposal 1 has the live values").omits("hunter2")
	require.EqualValues(t, 1, s.settings().Revision)
	require.Nil(t, s.record().KubeSystemUID)
	second.Call(http.MethodPost, "/proposals/1/approve", nil).Expect(http.StatusOK)
	s.run(adopt).succeeds("Helm release kube-system/karpenter", "settings revision 2")

	s.console.Call(http.MethodPut, "/clusters/"+s.id+"/setting/pre-run?propose=true", "echo it-ran").Expect(http.StatusOK)
	s.run(getStatus).succeeds().omits("it-ran")
	second.Call(http.MethodPost, "/proposals/2/approve", nil).Expect(http.StatusOK)
	const authors = "Pre Run was written by admin, and approved by second $(touch x) 'key'."
	s.run(getStatus).succeeds("it-ran", authors)
	s.startClient("A=b", "run upgrade demo").wait().succeeds("it-ran", authors)
}
