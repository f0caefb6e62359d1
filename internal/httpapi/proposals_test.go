package httpapi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/app/apptest"
)

func proposalFrom(reply apptest.Reply) api.Proposal {
	return apptest.Data[api.Proposed](reply).Proposal
}

func TestApprovalRuleRoutes(t *testing.T) {
	t.Parallel()
	c := start(t)
	require.Empty(t, get[api.ApprovalRulePage](c, "/approval-rules").Items)
	c.Call("PUT", "/approval-rules/prod", object{}).Expect(422, "needs a selector")
	c.Call("PUT", "/approval-rules/prod", object{"selector": "env in prod"}).Expect(422, "selector")
	c.Call("PUT", "/approval-rules/prod", object{"selectors": "env=prod"}).Expect(400, "selectors")
	c.Call("GET", "/approval-rules/prod", nil).Expect(404)

	c.Call("PUT", "/approval-rules/prod", object{"selector": ""}).Expect(200)
	saved := apptest.Data[api.ApprovalRule](c.Call("PUT", "/approval-rules/prod", object{"selector": "env=prod"}))
	require.Equal(t, []string{"prod", "env=prod", "admin"}, []string{saved.Name, saved.Selector, saved.UpdatedBy})
	require.Equal(t, saved, get[api.ApprovalRule](c, "/approval-rules/prod"))
	require.Equal(t, []api.ApprovalRule{saved}, get[api.ApprovalRulePage](c, "/approval-rules").Items)
	c.Call("DELETE", "/approval-rules/prod", nil).Expect(200)
	c.Call("DELETE", "/approval-rules/prod", nil).Expect(404)
}

func TestOnlyTheSpecifiedRoutesTakeAProposal(t *testing.T) {
	t.Parallel()
	c := start(t)
	document, err := specification()
	require.NoError(t, err)
	placeholder, taking := regexp.MustCompile(`\{\w+\}`), 0
	err = chi.Walk(c.Router, func(method, pattern string, _ http.Handler, _ ...func(http.Handler) http.Handler) error {
		route, inAPI := strings.CutPrefix(pattern, api.BasePath)
		if !inAPI {
			return nil
		}
		item := document.Paths.Value(route)
		takes := item != nil && item.GetOperation(method) != nil &&
			item.GetOperation(method).Parameters.GetByInAndName("query", "propose") != nil
		address := placeholder.ReplaceAllString(pattern, "1") + "?propose=true"
		reply := httptest.NewRecorder()
		c.Router.ServeHTTP(reply, newRequest(t, c, method, address, "", "X-API-KEY", c.Key))
		refused := reply.Code == http.StatusBadRequest && strings.Contains(reply.Body.String(), "takes no proposal")
		assert.Equal(t, !takes, refused, "%s %s", method, route)
		if takes {
			taking++
		}
		return nil
	})
	require.NoError(t, err)
	require.NotZero(t, taking)
}

func TestProposingWithNoRule(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	change := object{"storageClass": "gp3"}
	for _, query := range []string{"propose", "propose=yes", "Propose=true", "propose=false&propose=true"} {
		c.Call("POST", path+"/setting?"+query, change).Expect(400, "?propose=true")
	}
	c.Call("POST", "/keys?propose=true", object{"name": "ci", "role": "viewer"}).Expect(400, "nothing was done")
	require.Len(t, get[api.KeyPage](c, "/keys?propose=false").Items, 1)
	c.Call("POST", path+"/setting?propose=true&comment=%00", change).Expect(422, "comment")
	c.Call("PUT", path+"/setting/na-values?propose=true", "a: [").Expect(422)
	for _, ordinary := range []apptest.Reply{
		c.Call("POST", path+"/setting?propose=true", object{}),
		c.Call("PATCH", path+"?propose=true&dryRun=true", object{"labels": object{"env": "prod"}}),
	} {
		require.Contains(t, apptest.Data[object](ordinary), "revision")
		require.Nil(t, api.ProposalIn([]byte(ordinary.Body)))
	}
	require.Empty(t, get[api.ProposalPage](c, "/proposals").Items)

	client, err := api.NewConsoleClient(c.Server.URL, c.Key)
	require.NoError(t, err)
	var draft api.SettingsDraft
	draft.StorageClass.Set("gp3")
	reply, err := client.SaveSettingsWithResponse(t.Context(), id, nil, draft, api.Propose("Faster & cheaper"))
	require.NoError(t, err)
	require.Equal(t, "Faster & cheaper", api.ProposalIn(reply.Body).Comment)
	require.Zero(t, get[api.Settings](c, path+"/setting").Revision)

	proposalFrom(c.Call("POST", "/clusters?propose=true", record("aws", "other")))
	proposalFrom(c.Call("DELETE", path+"?propose=true", nil))
	require.Equal(t, id, get[api.ClusterPage](c, "/clusters?sort=-name").Items[0].ClusterID)
	require.Len(t, get[api.ProposalPage](c, "/proposals").Items, 3)
}

func TestAProposalIsReadAndDecided(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	other, second := c.AddCluster("aws", "other"), c.As(*c.NewKey("operator", "").Key)
	c.Call("PUT", "/approval-rules/all", object{"selector": ""}).Expect(200)
	const text = "export CLOUDPILOT_WA_HELM_VALUES='\nnodeAgent:\n  enabled: false\n'\n"

	var detail api.ErrorDetail
	refused := c.Call("PUT", path+"/setting/pre-run", text).Expect(409, "cluster demo", "rule all", "?propose=true")
	require.NoError(t, json.Unmarshal(refused.Data, &detail))
	require.Equal(t, []string{"all"}, detail.ApprovalRequired.Rules)
	require.NotContains(t, detail.ApprovalRequired.Cause, "propose=")

	opened := proposalFrom(c.Call("PUT", path+"/setting/pre-run?propose=true&comment=Why+not", text))
	address := fmt.Sprint("/proposals/", opened.ID)
	require.Equal(t, opened, get[api.Proposal](second, address))
	require.Equal(t, []string{"open", "admin", "Why not"}, []string{string(opened.Status), opened.Author, opened.Comment})
	require.Equal(t, []api.ReachedCluster{{ClusterID: id, ClusterName: "demo", Protected: true}}, *opened.Clusters)
	require.Contains(t, (*opened.Changes)[0].Diffs[0].Diff, "+nodeAgent:")
	require.NotEmpty(t, *opened.Findings)
	require.NotContains(t, c.As(*c.NewKey("viewer", "").Key).Call("GET", address, nil).Expect(200).Body, "nodeAgent")
	overtaken := fmt.Sprint("/proposals/", proposalFrom(c.Call("PUT", path+"/setting/pre-run?propose=true", "true")).ID)
	elsewhere := proposalFrom(c.Call("DELETE", "/clusters/"+other+"?propose=true", nil))

	c.Call("POST", address+"/approve", nil).Expect(403, "second person")
	second.Call("POST", address+"/approve", object{"coment": "Fine"}).Expect(400, "coment")
	approved := apptest.Data[api.Proposal](second.Call("POST", address+"/approve", nil))
	require.Equal(t, "a operator", approved.Decision.By)
	require.Equal(t, text, c.Call("GET", path+"/setting/pre-run", nil).Body)
	require.NotNil(t, get[api.Proposal](c, overtaken).Stale)
	second.Call("POST", overtaken+"/approve", object{}).Expect(409, "have changed")
	rejected := apptest.Data[api.Proposal](second.Call("POST", overtaken+"/reject", object{"comment": "Too late"}))
	require.Equal(t, "Too late", rejected.Decision.Comment)

	ids := func(query string) (ids []int64) {
		for _, each := range get[api.ProposalPage](c, "/proposals?"+query).Items {
			ids = append(ids, each.ID)
		}
		return ids
	}
	require.Equal(t, []int64{elsewhere.ID}, ids("status=open"))
	require.Equal(t, []int64{rejected.ID, opened.ID}, ids("clusterID="+id))
	require.Equal(t, []int64{opened.ID}, ids("cursor="+*get[api.ProposalPage](c, "/proposals?limit=2").NextCursor))
	c.Call("GET", "/proposals?status=new", nil).Expect(400, "status")
	c.Call("GET", "/proposals?clusterID=demo", nil).Expect(400, "clusterID")
	for _, unknown := range []string{"0", "-1", "99", "one", "99999999999999999999"} {
		c.Call("GET", "/proposals/"+unknown, nil).Expect(404, "no such proposal")
	}
}

func TestTerraformIsToldHowToPropose(t *testing.T) {
	t.Parallel()
	c, id, path := startWithCluster(t)
	c.Call("PUT", "/approval-rules/all", object{"selector": ""}).Expect(200)
	asProvider := func(method, path, body string) apptest.Reply {
		return c.Do(newRequest(t, c, method, api.BasePath+path, body,
			"X-API-KEY", c.Key, "X-CloudPilot-Client", "terraform-provider-cloudpilotai"))
	}
	const settings = `{"preRunCommand": "export A=1\n"}`
	asProvider("POST", path+"/setting", settings).
		Expect(409, "rule all", "pre-run save "+id+" FILE --propose", "apply again")
	asProvider("DELETE", path, "").Expect(409, "clusters delete "+id+" --propose", "terraform state rm")

	opened := proposalFrom(c.Call("PUT", path+"/setting/pre-run?propose=true", "export A=1\n"))
	c.As(*c.NewKey("operator", "").Key).Call("POST", fmt.Sprintf("/proposals/%d/approve", opened.ID), nil).Expect(200)
	require.EqualValues(t, 1, apptest.Data[api.Settings](asProvider("POST", path+"/setting", settings)).Revision)
}
