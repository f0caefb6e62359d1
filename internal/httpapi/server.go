// Package httpapi serves the routes of api/openapi.yaml. A handler decodes, makes one call and responds.
package httpapi

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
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
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/notify"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/run"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// Server answers the API's routes.
type Server struct {
	Keys      *auth.Keys
	Releases  *store.Releases
	Clusters  *cluster.Store
	Settings  *settings.Store
	Sets      *valueset.Store
	Changes   *changeset.Service
	Fleet     *fleet.Fleet
	Apply     *apply.Service
	Commands  *command.Service
	Downloads *download.Store
	Connect   connect.Service
	Runs      *run.Service
	Agents    *checkin.Service
	Rollouts  *rollout.Service
	Webhooks  *notify.Service
	Audit     *reader.Service
	Approvals *approval.Service
}

// Mount adds the routes to a router, and makes its replies to unknown ones JSON too.
func (s *Server) Mount(router chi.Router) {
	signedIn := router.With(s.authenticate, s.hideUnseenCluster, refuseBrokenQuery, s.readPropose)
	s.mountUnsupported(signedIn)
	api.HandlerWithOptions(s, api.ChiServerOptions{
		BaseURL:    api.BasePath,
		BaseRouter: signedIn,
		ErrorHandlerFunc: func(w http.ResponseWriter, r *http.Request, err error) {
			WriteError(w, r, refusal.Malformed.Errorf("%v.", err))
		},
	})
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		WriteError(w, r, refusal.NotFound.Errorf("There is no such route."))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		methods := []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
		allowed := slices.DeleteFunc(methods, func(method string) bool { return !router.Match(chi.NewRouteContext(), method, path.Clean(r.URL.Path)) })
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		writeEnvelope(w, http.StatusMethodNotAllowed, "This route does not take that method.", nil)
	})
}

// refuseBrokenQuery stops what net/http would drop in silence. A lost baseRevision would overwrite a colleague's save.
func refuseBrokenQuery(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := url.ParseQuery(r.URL.RawQuery); err != nil {
			WriteError(w, r, refusal.Malformed.Errorf("The query cannot be read (%v). Percent-encode its values, and join them with &.", err))
			return
		}
		next.ServeHTTP(w, r)
	})
}

type actorKey struct{}

// authenticate needs an API key on every route but the installers', which have tokens of their own.
func (s *Server) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(chi.RouteContext(r.Context()).RoutePattern(), api.BasePath+"/installer") {
			next.ServeHTTP(w, r)
			return
		}
		secret := r.Header.Get("X-API-KEY")
		if secret == "" {
			secret = bearerToken(r)
		}
		actor, err := s.Keys.Authenticate(r.Context(), auth.Attempt{Secret: secret, From: middleware.GetClientIPAddr(r.Context())})
		if err != nil {
			WriteError(w, r, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), actorKey{}, actor)))
	})
}

// hideUnseenCluster answers for a cluster outside the actor's selector before a handler reads the request.
// The call that a handler makes checks that again, under the cluster's lock if it writes.
func (s *Server) hideUnseenCluster(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		actor, _ := r.Context().Value(actorKey{}).(auth.Actor)
		if !actor.Selector.Empty() && strings.Contains(chi.RouteContext(r.Context()).RoutePattern(), "/clusters/{id}") {
			id, _ := uuid.Parse(chi.URLParam(r, "id")) // What is not a UUID names no cluster.
			if _, err := s.Clusters.Open(r.Context(), actor, id, auth.Read); err != nil {
				WriteError(w, r, err)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func bearerToken(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// serve responds with what call returns. It checks the permission first, so that an actor who lacks it
// is told so whatever else is wrong with the request.
func serve(w http.ResponseWriter, r *http.Request, permission auth.Permission, call func(context.Context, auth.Actor) (any, error)) {
	actor, _ := r.Context().Value(actorKey{}).(auth.Actor)
	if err := actor.Require(permission); err != nil {
		WriteError(w, r, err)
		return
	}
	data, err := callOrPropose(r.Context(), actor, call)
	respond(w, r, data, err)
}

// serveCluster is serve for a route that names a cluster.
func serveCluster(w http.ResponseWriter, r *http.Request, rawID string, permission auth.Permission, call func(context.Context, auth.Actor, uuid.UUID) (any, error)) {
	serve(w, r, permission, func(ctx context.Context, actor auth.Actor) (any, error) {
		id, err := uuid.Parse(rawID)
		if err != nil {
			return nil, cluster.ErrNotFound
		}
		if err := cluster.RefuseOther(actor, id); err != nil {
			return nil, err
		}
		return call(ctx, actor, id)
	})
}
