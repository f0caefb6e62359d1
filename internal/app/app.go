// Package app puts the console's parts together behind one HTTP handler.
package app

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/rs/zerolog"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/apply"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/approval"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/audit/reader"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/catalog/store"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/checkin"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/command/download"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/connect"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/demo"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/httpapi"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/postgres"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/preview"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/web"
	"github.com/cloudpilotconsole/cloudpilot-console/templates"
)

const readyTimeout = 2 * time.Second

// Options say how to run the console.
type Options struct {
	// PublicURL is the address that commands call, with no trailing slash.
	PublicURL string
	// AdminKey, if set, becomes an admin key.
	AdminKey string
	// ProfileDir, if set, holds the operator's own profiles.
	ProfileDir string
	Samples    bool
	// Demo fills an empty database with a sample fleet, and says so on every page. It needs Samples.
	Demo bool
	// Runners are the programs that commands may download, one for each platform.
	Runners []download.Runner
	// AgentImage, if set, is the console's own image, for the lines that install an agent.
	AgentImage string
	// OIDC, if it has an issuer, lets people sign in through it.
	OIDC auth.OIDCConfig
	// TrustedProxies are the CIDRs whose X-Forwarded-For is believed.
	TrustedProxies []string
	Log            zerolog.Logger
}

// App is a console that is ready to serve.
type App struct {
	Router chi.Router
	// AdminKey is what this start did about the admin key.
	AdminKey auth.AdminKey

	database  *postgres.DB
	server    *httpapi.Server
	deliverer *notify.Worker
	log       zerolog.Logger
}

// New prepares a console on a migrated database. Its work in the background ends with ctx.
func New(ctx context.Context, database *postgres.DB, options Options) (*App, error) {
	profiles, err := ReadProfiles(options.ProfileDir)
	if err != nil {
		return nil, err
	}
	releases, sets := store.New(database, profiles), valueset.NewStore(database)
	clusters := cluster.NewStore(database, sets)
	checker := preview.NewChecker(releases, clusters)
	stored := settings.NewStore(database, releases, sets, checker)
	server := &httpapi.Server{
		Keys: auth.NewKeys(database), Releases: releases, Clusters: clusters, Settings: stored, Sets: sets,
		Changes:   changeset.New(database, releases, sets, stored, checker),
		Downloads: download.NewStore(ctx, database, options.Runners, options.Log),
		Runs:      run.NewService(database, releases, clusters, stored),
	}
	server.Webhooks = notify.NewService(database)
	server.Apply = &apply.Service{DB: database, Releases: releases, Sets: sets, Settings: stored, Changes: server.Changes}
	server.Rollouts = &rollout.Service{DB: database, Releases: releases, Sets: sets, Settings: stored, Changes: server.Changes}
	clusters.OnPlaced, server.Changes.OnPlaced = server.Rollouts.Place, server.Rollouts.Place
	server.Approvals = &approval.Service{
		DB: database, Keys: server.Keys, Sets: sets, Settings: stored, Changes: server.Changes, Rollouts: server.Rollouts,
	}
	server.Fleet = fleet.New(database, releases, server.Settings, checker)
	server.Commands, err = command.NewService(ctx, database, server.Keys, releases, stored, server.Downloads, options.PublicURL)
	if err != nil {
		return nil, err
	}
	server.Commands.AgentImage = options.AgentImage
	server.Agents = checkin.NewService(database, releases, stored, server.Commands)
	server.Audit = &reader.Service{DB: database, Clusters: clusters, Settings: stored, Sets: sets}
	server.Connect = connect.Service{Clusters: clusters, Commands: server.Commands}
	if options.Samples {
		if err := server.Releases.PublishSamples(ctx); err != nil {
			return nil, err
		}
	}
	if indexed, err := database.HasSearchIndex(ctx); err == nil && !indexed {
		options.Log.Info().Msg("a search reads every cluster, since the database lacks the extension pg_trgm or forbids it")
	}
	site := &web.Site{
		Keys: server.Keys, Releases: releases, Clusters: clusters, Settings: stored, Sets: sets, Changes: server.Changes,
		Fleet: server.Fleet, Commands: server.Commands, Runs: server.Runs, Rollouts: server.Rollouts,
		Webhooks: server.Webhooks, Audit: server.Audit, Approvals: server.Approvals,
		PublicURL: options.PublicURL, Demo: options.Demo,
	}
	if options.OIDC.Issuer != "" {
		site.OIDC = auth.NewOIDC(options.OIDC, options.PublicURL+web.OIDCCallbackPath)
	}
	deliverer := notify.NewWorker(database, options.PublicURL, options.Log)
	inMemory := slices.Concat(database.Metrics(), checker.Metrics(), server.Runs.Metrics(), deliverer.Metrics())
	measured := newMetrics(inMemory, server.Fleet.Metrics())
	console := &App{Router: newRouter(database, server, site, measured, options), deliverer: deliverer}
	console.database, console.server, console.log = database, server, options.Log
	// This comes last: a key that is made by a start that then fails would never be seen.
	console.AdminKey, err = server.Keys.Bootstrap(ctx, options.AdminKey)
	if err == nil && options.Demo {
		// The demo's keys come later still, since only a database with no key gets an admin's.
		err = demo.Fill(ctx, server)
	}
	return console, err
}

// AwaitDownloads returns once the runners are stored, after which getting a command no longer waits.
func (a *App) AwaitDownloads(ctx context.Context) error { return a.server.Downloads.Wait(ctx) }

// ReadProfiles returns the built-in profiles, and those in a folder if one is given.
func ReadProfiles(dir string) (values.Profiles, error) {
	builtIn, err := fs.Sub(templates.Profiles, "profiles")
	if err != nil {
		return nil, err
	}
	if dir == "" {
		return values.ReadProfiles(builtIn)
	}
	profiles, err := values.ReadProfiles(builtIn, os.DirFS(dir))
	if err != nil {
		return nil, fmt.Errorf("read CONSOLE_PROFILE_DIR (%s): %w", dir, err)
	}
	return profiles, nil
}

func newRouter(database *postgres.DB, server *httpapi.Server, site *web.Site, measured *metrics, options Options) chi.Router {
	router := chi.NewRouter()
	// A client whose address ends in a slash asks for //api/v1.
	router.Use(middleware.CleanPath, observe(options.Log, measured), httpapi.StreamProgress, recoverPanics,
		findClient(options.TrustedProxies), limitTime(database), commonHeaders)
	server.Mount(router)
	site.Mount(router)
	router.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { httpapi.WriteData(w, nil) })
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeoutCause(r.Context(), readyTimeout, postgres.ErrSilent)
		defer cancel()
		if err := database.Ready(ctx); err != nil {
			httpapi.WriteError(w, r.WithContext(ctx), err)
			return
		}
		httpapi.WriteData(w, nil)
	})
	router.Method(http.MethodGet, "/metrics", promhttp.HandlerFor(measured.gatherer, promhttp.HandlerOpts{}))
	return router
}
