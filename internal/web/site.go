// Package web serves the console's pages. They make the same calls as the API, and all but the editors work without JavaScript.
package web

import (
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/approval"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit/reader"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// OIDCCallbackPath is where the provider sends people back to.
const OIDCCallbackPath = "/sign-in/oidc/callback"

// Site answers the pages' routes.
type Site struct {
	Keys      *auth.Keys
	Releases  *store.Releases
	Clusters  *cluster.Store
	Settings  *settings.Store
	Sets      *valueset.Store
	Changes   *changeset.Service
	Fleet     *fleet.Fleet
	Commands  *command.Service
	Runs      *run.Service
	Rollouts  *rollout.Service
	Webhooks  *notify.Service
	Audit     *reader.Service
	Approvals *approval.Service
	// OIDC is nil if people sign in only with keys.
	OIDC      *auth.OIDC
	PublicURL string
	// Demo means that the records are samples.
	Demo bool
}

// Mount adds the pages to a router that already has the API.
func (s *Site) Mount(router *chi.Mux) {
	router.Get("/static/{file}", serveStatic)
	router.Get("/sign-in", s.open(signInPage))
	router.Post("/sign-in", s.open(signIn))
	router.Get("/sign-in/oidc", s.open(beginOIDC))
	router.Get(OIDCCallbackPath, s.open(finishOIDC))
	router.Post("/sign-out", s.open(signOut))

	router.Get("/", s.page(auth.Read, fleetPage))
	router.Get("/runs", s.page(auth.Read, runsPage))
	router.Get("/add-cluster", s.page(auth.Operate, addClusterPage))
	router.Post("/add-cluster", s.page(auth.Operate, addCluster))
	s.mountCluster(router)
	s.mountValueSets(router)
	s.mountRollouts(router)
	s.mountProposals(router)
	s.mountApprovalRules(router)
	s.mountWebhooks(router)
	s.mountAudit(router)

	router.Get("/releases", s.page(auth.Read, releasesPage))
	router.Post("/releases", s.page(auth.Administer, publishRelease))
	router.Get("/releases/{version}", s.page(auth.Read, releasePage))
	router.Post("/releases/{version}", s.page(auth.Administer, changeRelease))
	router.Get("/keys", s.page(auth.Administer, keysPage))
	router.Post("/keys", s.page(auth.Administer, createKey))
	router.Post("/keys/{key}/revoke", s.page(auth.Administer, revokeKey))
	router.Get("/reference", s.page(auth.Read, referencePage))
	router.Get("/reference/openapi.yaml", s.page(auth.Read, downloadSpecification))

	forPrograms := router.NotFoundHandler()
	forPeople := s.open(func(*visit) error { return refusal.NotFound.Errorf("There is no such page.") })
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Accept"), "text/html") && !strings.Contains(r.URL.Path, api.BasePath) {
			forPeople(w, r)
		} else {
			forPrograms(w, r)
		}
	})
}

func (s *Site) mountCluster(router chi.Router) {
	get := func(path string, permission auth.Permission, serve func(*visit) error) {
		router.Get("/clusters/{id}"+path, s.clusterPage(permission, serve))
	}
	post := func(path string, permission auth.Permission, serve func(*visit) error) {
		router.Post("/clusters/{id}"+path, s.clusterPage(permission, serve))
	}
	get("", auth.Read, overviewPage)
	get("/labels", auth.Operate, labelsPage)
	post("/labels", auth.Operate, saveLabels)
	get("/settings", auth.Read, settingsPage)
	post("/settings", auth.EditValues, saveSettings)
	post("/check", auth.ReadShell, checkSettings)
	post("/retry", auth.Operate, retryCluster)
	post("/forget-agent", auth.Operate, forgetAgent)
	get("/unbind", auth.Operate, confirmUnbind)
	post("/unbind", auth.Operate, unbindCluster)
	get("/delete", auth.Operate, confirmDelete)
	post("/delete", auth.Operate, deleteCluster)
	get("/placement", auth.ReadShell, placementPage)
	post("/placement", auth.EditValues, savePlacement)
	get("/values", auth.ReadShell, valuesPage)
	get("/values/{component}", auth.ReadShell, downloadInstallValues)
	get("/values/{component}/defaults", auth.Read, downloadDefaultValues)
	get("/overlays", auth.Read, overlaysPage)
	post("/overlays", auth.EditValues, saveOverlay)
	post("/overlays/import", auth.EditValues, importOverlays)
	post("/overlays/delete", auth.EditValues, deleteOverlay)
	// These two stay in the tab's history, so Back and Reload ask for them.
	get("/overlays/import", auth.Read, overlaysPage)
	get("/overlays/delete", auth.Read, overlaysPage)
	get("/overlays/export", auth.Read, exportOverlays)
	get("/autoscaler", auth.Read, autoscalerPage)
	post("/autoscaler", auth.Operate, saveAutoscaler)
	get("/autoscaler/values", auth.Read, downloadAutoscalerValues)
	get("/commands", auth.Operate, commandsPage)
	get("/commands/download", auth.Operate, downloadCommand)
	get("/latest-run", auth.Read, latestRun)
	get("/runs/{run}", auth.Read, runPage)
	// The overview took the place of this page, and bookmarks still lead here.
	get("/status", auth.Read, func(v *visit) error { return v.redirect(v.ClusterPath()) })
	get("/history", auth.Read, historyPage)
	get("/history/{revision}/restore", auth.EditValues, confirmRestore)
	post("/history/{revision}/restore", auth.EditValues, restoreRevision)
}
