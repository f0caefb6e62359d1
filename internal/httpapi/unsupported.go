package httpapi

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	nodeRoutes     = "/rebalance/clusters/{id}"
	workloadRoutes = "/workloadautoscaler/clusters/{id}"
	scheduleRoutes = "/schedule/clusters/{id}/nodepool-rebalances"

	// drainFirst goes with the advice to make nodes outside Terraform. A destroy asks the console for no command.
	drainFirst = "Before `terraform destroy`, delete the NodePools and wait until no NodeClaim is left: " +
		"it removes the autoscaler without looking, and their nodes would keep running."
)

// unsupported is something that the Terraform provider can manage and this console does not.
type unsupported struct {
	// list, if set, is read by plans that do not use the thing. It answers with empty, in the shape that the provider expects.
	list  string
	empty any
	// item, if set, is never found.
	item string
	// writes are refused with advice.
	writes []string
	advice string
}

var unsupportedThings = []unsupported{
	{
		list: nodeRoutes + "/nodepools", empty: map[string][]any{"ec2NodePools": {}, "gceNodePools": {}}, item: nodeRoutes + "/nodepools/{name}",
		writes: []string{"POST " + nodeRoutes + "/nodepools", "DELETE " + nodeRoutes + "/nodepools/{name}"},
		advice: "manage node pools. Take nodepools out of the configuration, " +
			"and apply NodePool objects with kubectl, GitOps or the kubernetes provider. " + drainFirst,
	},
	{
		list: nodeRoutes + "/nodeclasses", empty: map[string][]any{"ec2NodeClasses": {}, "gceNodeClasses": {}}, item: nodeRoutes + "/nodeclasses/{name}",
		writes: []string{"POST " + nodeRoutes + "/nodeclasses", "DELETE " + nodeRoutes + "/nodeclasses/{name}"},
		advice: "manage node classes. Take nodeclasses out of the configuration, " +
			"and apply NodeClass objects with kubectl, GitOps or the kubernetes provider. " + drainFirst,
	},
	{
		list: nodeRoutes + "/workloads/configuration", empty: map[string][]any{"workloads": {}},
		writes: []string{"POST " + nodeRoutes + "/workloads/configuration", "POST " + workloadRoutes + "/workloads/configurations/proactiveupdate"},
		advice: "manage workloads. Take workloads, enable_proactive and disable_proactive out of the configuration, " +
			"and use labels and policies in the workloads' own manifests.",
	},
	policies("recommendationpolicies"),
	policies("autoscalingpolicies"),
	{
		list: scheduleRoutes, empty: map[string][]any{"scheduledRebalancePolicies": {}},
		writes: []string{"POST " + scheduleRoutes, "POST " + scheduleRoutes + "/{name}", "DELETE " + scheduleRoutes + "/{name}"},
		advice: "schedule rebalances. Take scheduled_rebalances out of the configuration, and use a NodePool's disruption budgets.",
	},
	{
		writes: []string{"GET /clusters/{id}/restore/sh"},
		advice: "restore node groups. Scale them up with the cloud's own tools, apply with skip_restore = true, and destroy again.",
	},
	{
		writes: []string{"POST /clusters/{id}/maintenance/status"},
		advice: "have a maintenance mode. Use a NodePool's disruption budgets.",
	},
}

func policies(kind string) unsupported {
	item := workloadRoutes + "/" + kind + "/{name}"
	return unsupported{
		list: workloadRoutes + "/" + kind, empty: []any{}, item: item, writes: []string{"POST " + item, "DELETE " + item},
		advice: "manage policies. Take them out of the configuration, " +
			"and apply the policy objects with kubectl, GitOps or the kubernetes provider. " +
			"Delete those objects before `terraform destroy`, which waits without end until none is left.",
	}
}

// mountUnsupported adds routes that the specification leaves out, since no other program has a use for them.
func (s *Server) mountUnsupported(router chi.Router) {
	answer := func(method, route string, permission auth.Permission, data any, refused error) {
		router.MethodFunc(method, api.BasePath+route, func(w http.ResponseWriter, r *http.Request) {
			serveCluster(w, r, chi.URLParam(r, "id"), permission, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
				if _, err := s.Clusters.Open(ctx, actor, id, permission); err != nil {
					return nil, err
				}
				return data, refused
			})
		})
	}
	for _, thing := range unsupportedThings {
		if thing.list != "" {
			answer(http.MethodGet, thing.list, auth.Read, thing.empty, nil)
		}
		if thing.item != "" {
			answer(http.MethodGet, thing.item, auth.Read, nil, refusal.NotFound.Errorf("This console does not %s", thing.advice))
		}
		for _, write := range thing.writes {
			method, route, _ := strings.Cut(write, " ")
			answer(method, route, auth.Operate, nil, refusal.Unsupported.Errorf("This console does not %s", thing.advice))
		}
	}
}
