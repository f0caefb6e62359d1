package httpapi

import (
	"context"
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// ListClusters serves GET /clusters.
func (s *Server) ListClusters(w http.ResponseWriter, r *http.Request, params api.ListClustersParams) {
	serve(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		selector, err := selectorIn(params.Selector)
		if err != nil {
			return nil, err
		}
		filter := fleet.Filter{
			Search: valueOf(params.Search), Provider: values.Provider(valueOf(params.Provider)), Selector: selector,
			Condition: fleet.Condition(valueOf(params.Condition)), Sort: fleet.Sort(valueOf(params.Sort)),
		}
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[fleet.Overview], error) {
			request.Total = valueOf(params.Total)
			return s.Fleet.List(ctx, actor, filter, request)
		}, clusterOf)
	})
}

// GetFleet serves GET /fleet.
func (s *Server) GetFleet(w http.ResponseWriter, r *http.Request, params api.GetFleetParams) {
	serve(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		selector, err := selectorIn(params.Selector)
		if err != nil {
			return nil, err
		}
		counts, err := s.Fleet.Counts(ctx, actor, fleet.Filter{Selector: selector})
		return fleetOf(counts), err
	})
}

func fleetOf(counts fleet.Counts) api.Fleet {
	shown := api.Fleet{Total: counts.Total, NeedAttention: counts.Attention, Conditions: map[string]int{}}
	for condition, clusters := range counts.Conditions {
		shown.Conditions[string(condition)] = clusters
	}
	shown.Versions = convertAll(counts.Versions, func(count fleet.VersionCount) api.VersionCount {
		return api.VersionCount{
			Component: api.ComponentName(count.Component), Provider: optional(api.Provider(count.Provider)),
			Version: count.Version, Clusters: count.Clusters,
		}
	})
	return shown
}

// selectorIn reads the selector of a query, where a bad one makes the request malformed.
func selectorIn(parameter *string) (label.Selector, error) {
	selector, err := label.ParseSelector(valueOf(parameter))
	if err != nil {
		return selector, refusal.Malformed.Errorf("%v", err)
	}
	return selector, nil
}
