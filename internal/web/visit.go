package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/cluster"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/fleet"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
)

const (
	maxFormBytes = 2 << 20
	// probeHeader marks the request by which a page learns, before it sends a form, that the console is there.
	probeHeader = "Console-Probe"
)

// visit is one request for a page. Its exported fields and methods are what every template can use.
type visit struct {
	*Site
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	// Actor is zero before sign-in, and Cluster nil on a page that is about none.
	Actor   auth.Actor
	Cluster *fleet.Overview
	// Nonce admits the style sheet that the editor makes.
	Nonce string
	// Problem is why a form was refused, and status the reply's.
	Problem string
	// Mistake is set if the problem lies at one place in a selector or in labels.
	Mistake *markedText
	status  int
	// Page is the template's own data.
	Page any
	// rules holds what Rules has read.
	rules []string
}

var sameOrigin = http.NewCrossOriginProtection()

// open serves a page that needs no login.
func (s *Site) open(serve func(*visit) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(probeHeader) != "" {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		v := &visit{Site: s, w: w, r: r, ctx: r.Context(), Nonce: rand.Text(), status: http.StatusOK}
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-"+v.Nonce+"'; "+
			"img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		w.Header().Set("Referrer-Policy", "same-origin")
		err := v.readForm()
		if err == nil {
			err = serve(v)
		}
		if err != nil {
			v.fail(err)
		}
	}
}

func (v *visit) readForm() error {
	// The form of another site is not read, so that its fields are not offered for sending again.
	// Over plain HTTP the check has only the Host header to go by, which a proxy may have changed.
	if sameOrigin.Check(v.r) != nil && v.r.Header.Get("Origin") != v.PublicURL {
		return refusal.Forbidden.Errorf("This form was sent from another site, so it was ignored.")
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, maxFormBytes)
	err := v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refusal.TooLarge.Errorf("The form is over the limit of %d MiB. Go back, and shorten it.", maxFormBytes>>20)
	} else if err != nil {
		return refusal.Malformed.Errorf("The address or the form could not be read.")
	}
	return nil
}

// page serves a page to whoever is signed in with the permission.
func (s *Site) page(permission auth.Permission, serve func(*visit) error) http.HandlerFunc {
	return s.open(func(v *visit) error {
		err := v.recognise()
		if refusal.Unauthenticated.Is(err) && v.r.Method == http.MethodGet {
			return v.redirect(signInPath(v.r.URL.RequestURI()))
		} else if err != nil {
			return err
		}
		if err := v.Actor.Require(permission); err != nil {
			return err
		}
		return v.serveOrPropose(serve)
	})
}

// clusterPage is page for a route that names a cluster.
func (s *Site) clusterPage(permission auth.Permission, serve func(*visit) error) http.HandlerFunc {
	return s.page(permission, func(v *visit) error {
		id, err := uuid.Parse(v.param("id"))
		if err != nil {
			return cluster.ErrNotFound
		}
		if err := v.openCluster(id); err != nil {
			return err
		}
		return serve(v)
	})
}

func (v *visit) openCluster(id uuid.UUID) error {
	found, err := v.Fleet.Get(v.ctx, v.Actor, id)
	if err == nil {
		v.Cluster = &found
	}
	return err
}

func (v *visit) param(name string) string { return chi.URLParam(v.r, name) }

// Field returns a one-line field of the form or the query, without the blanks that a paste brings along.
func (v *visit) Field(name string) string { return strings.TrimSpace(v.r.Form.Get(name)) }

func (v *visit) pageRequest(cursorField string, size int) paging.Request {
	return paging.Request{Cursor: v.Field(cursorField), Limit: size}
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

// With returns this page's address with one field of its query changed, or removed for "".
func (v *visit) With(name, value string) string {
	query := v.r.URL.Query()
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return (&url.URL{Path: v.r.URL.Path, RawQuery: query.Encode()}).String()
}

// At reports whether the page is at a path or under it.
func (v *visit) At(path string) bool { return strings.HasPrefix(v.r.URL.Path+"/", path+"/") }

// ClusterPath is what the paths of the cluster's pages start with.
func (v *visit) ClusterPath() string { return "/clusters/" + v.Cluster.ID.String() }

// These say what to offer the actor.
func (v *visit) CanOperate() bool    { return v.Actor.Can(auth.Operate) }
func (v *visit) CanEditValues() bool { return v.Actor.Can(auth.EditValues) }
func (v *visit) CanReadShell() bool  { return v.Actor.Can(auth.ReadShell) }
func (v *visit) CanAdminister() bool { return v.Actor.Can(auth.Administer) }
