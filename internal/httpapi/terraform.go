package httpapi

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
)

// fromTerraform reports whether a request has the header by which the Terraform provider names itself.
func fromTerraform(r *http.Request) bool {
	return strings.HasPrefix(r.Header.Get("X-CloudPilot-Client"), "terraform-provider-")
}

// GetSummary serves GET /costs/clusters/{id}/summary.
func (s *Server) GetSummary(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		summary, err := s.Fleet.Summarize(ctx, actor, id)
		if err != nil {
			return nil, err
		}
		node, err := nodeConfigurationOf(summary.Cluster, nil)
		return api.Summary{
			ClusterID: id.String(), ClusterName: summary.Name, CloudProvider: api.Provider(summary.Provider), Region: summary.Region, Status: "online",
			AgentVersion: summary.InstalledRelease, OnboardManifestVersion: summary.TargetRelease, NeedUpgrade: summary.NeedsUpgrade, RebalanceEnable: valueOf(node.Enable),
		}, err
	})
}

// GetNodeConfiguration serves GET /rebalance/clusters/{id}/configuration.
func (s *Server) GetNodeConfiguration(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return nodeConfigurationOf(s.Clusters.Open(ctx, actor, id, auth.Read))
	})
}

// SaveNodeConfiguration serves POST /rebalance/clusters/{id}/configuration.
func (s *Server) SaveNodeConfiguration(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Operate, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		body, err := decode[api.NodeConfiguration](r)
		if err != nil {
			return nil, err
		}
		body.State, body.Message, body.LastComponentsActiveTime = nil, nil, nil
		return nodeConfigurationOf(s.configure(ctx, actor, id, component.NA, body, false))
	})
}

// GetWorkloadConfiguration serves GET /workloadautoscaler/clusters/{id}/configuration.
func (s *Server) GetWorkloadConfiguration(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Read, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		return workloadConfigurationOf(s.Clusters.Open(ctx, actor, id, auth.Read))
	})
}

// SaveWorkloadConfiguration serves POST /workloadautoscaler/clusters/{id}/configuration.
func (s *Server) SaveWorkloadConfiguration(w http.ResponseWriter, r *http.Request, id string) {
	serveCluster(w, r, id, auth.Operate, func(ctx context.Context, actor auth.Actor, id uuid.UUID) (any, error) {
		body, err := decode[api.WorkloadConfiguration](r)
		if err != nil {
			return nil, err
		}
		removed := body.WorkloadAutoscalerInstalled != nil && !*body.WorkloadAutoscalerInstalled
		body.WorkloadAutoscalerInstalled, body.WorkloadAutoscalerVersion = nil, nil
		return workloadConfigurationOf(s.configure(ctx, actor, id, component.WA, body, removed))
	})
}

func (s *Server) configure(ctx context.Context, actor auth.Actor, id uuid.UUID, comp component.Name, body any, removed bool) (cluster.Cluster, error) {
	var fields map[string]json.RawMessage
	if err := recode(body, &fields); err != nil {
		return cluster.Cluster{}, err
	}
	return s.Clusters.Configure(ctx, actor, id, comp, fields, removed)
}

func nodeConfigurationOf(found cluster.Cluster, err error) (api.NodeConfiguration, error) {
	shown := api.NodeConfiguration{Enable: new(false), UploadConfig: new(false), EnableDiversityInstanceType: new(false), RebalanceType: new(""), State: new(""), Message: new("")}
	if err != nil {
		return shown, err
	}
	err = recode(found.Configuration[component.NA], &shown)
	shown.LastComponentsActiveTime.SetNull()
	if installed, ok := found.Installed[component.NA]; ok {
		shown.LastComponentsActiveTime.Set(installed.At.UTC().Format(time.RFC3339))
	}
	return shown, err
}

func workloadConfigurationOf(found cluster.Cluster, err error) (api.WorkloadConfiguration, error) {
	installed, isInstalled := found.Installed[component.WA]
	shown := api.WorkloadConfiguration{WorkloadAutoscalerInstalled: &isInstalled, WorkloadAutoscalerVersion: optional(installed.Version), EnableWorkloadAutoscaler: new(false)}
	if err != nil {
		return shown, err
	}
	return shown, recode(found.Configuration[component.WA], &shown)
}

// recode copies the fields that from has in JSON.
func recode(from, into any) error {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, into)
	}
	if err != nil {
		return fmt.Errorf("convert %T: %w", from, err)
	}
	return nil
}
