package httpapi

import (
	"cmp"
	"context"
	"net/http"

	"github.com/cloudpilotconsole/cloudpilot-console/api"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/changeset"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/label"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// ListValueSets serves GET /value-sets.
func (s *Server) ListValueSets(w http.ResponseWriter, r *http.Request, params api.ListValueSetsParams) {
	serve(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		read := s.Sets.List
		if valueOf(params.Deleted) {
			read = s.Sets.Deleted
		}
		var reach map[string]int
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[valueset.Set], error) {
			page, err := read(ctx, actor, request)
			if err == nil {
				reach, err = s.Sets.Reach(ctx, actor, page.Items...)
			}
			return page, err
		}, func(set valueset.Set) any { return currentSet{valueSetOf(actor, set), reach[set.Name]} })
	})
}

// GetValueSet serves GET /value-sets/{name}.
func (s *Server) GetValueSet(w http.ResponseWriter, r *http.Request, name string) {
	serve(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		set, err := s.Sets.Get(ctx, actor, name)
		if err != nil {
			return nil, err
		}
		reach, err := s.Sets.Reach(ctx, actor, set)
		return currentSet{valueSetOf(actor, set), reach[name]}, err
	})
}

// SaveValueSet serves PUT /value-sets/{name}.
func (s *Server) SaveValueSet(w http.ResponseWriter, r *http.Request, name string, params api.SaveValueSetParams) {
	serveSetChange(w, r, func(ctx context.Context, actor auth.Actor, options changeset.Options,
	) (changeset.Outcome, error) {
		body, err := decode[api.ValueSetDraft](r)
		if err != nil {
			return changeset.Outcome{}, err
		}
		content, err := contentOf(body)
		if err != nil {
			return changeset.Outcome{}, err
		}
		base := cmp.Or(body.BaseRevision, params.BaseRevision)
		return s.Changes.SaveSet(ctx, actor, name, content, base, options)
	})
}

func contentOf(draft api.ValueSetDraft) (valueset.Content, error) {
	selector, err := label.ParseSelector(valueOf(draft.Selector))
	return valueset.Content{
		Selector: selector, Priority: valueOf(draft.Priority),
		NAValues: valueOf(draft.NaValues), WAValues: valueOf(draft.WaValues),
	}, err
}

// DeleteValueSet serves DELETE /value-sets/{name}.
func (s *Server) DeleteValueSet(w http.ResponseWriter, r *http.Request, name string, params api.DeleteValueSetParams) {
	serveSetChange(w, r, func(ctx context.Context, actor auth.Actor, options changeset.Options,
	) (changeset.Outcome, error) {
		return s.Changes.DeleteSet(ctx, actor, name, params.BaseRevision, options)
	})
}

// ListValueSetRevisions serves GET /value-sets/{name}/revisions.
func (s *Server) ListValueSetRevisions(w http.ResponseWriter, r *http.Request, name string,
	params api.ListValueSetRevisionsParams,
) {
	serve(w, r, auth.Read, func(ctx context.Context, actor auth.Actor) (any, error) {
		return list(params.Cursor, params.Limit, func(request paging.Request) (paging.Page[valueset.Set], error) {
			return s.Sets.Revisions(ctx, actor, name, request)
		}, func(set valueset.Set) any {
			return struct {
				api.ValueSetFields
				Changed []string `json:"changed"`
			}{valueSetOf(actor, set), append([]string{}, set.Changed...)}
		})
	})
}

// PreviewValueSetRestore serves GET /value-sets/{name}/revisions/{revision}/restore.
func (s *Server) PreviewValueSetRestore(w http.ResponseWriter, r *http.Request, name string, revision int64) {
	serve(w, r, auth.ReadShell, func(ctx context.Context, actor auth.Actor) (any, error) {
		newest, earlier, err := s.Changes.PreviewRestore(ctx, actor, name, revision)
		changes := settingChangesOf(changeset.DiffSets(newest, earlier))
		return api.RestorePreview{BaseRevision: newest.Revision, Changes: changes}, err
	})
}

// RestoreValueSet serves POST /value-sets/{name}/revisions/{revision}/restore.
func (s *Server) RestoreValueSet(w http.ResponseWriter, r *http.Request, name string, revision int64,
	params api.RestoreValueSetParams,
) {
	serveSetChange(w, r, func(ctx context.Context, actor auth.Actor, options changeset.Options,
	) (changeset.Outcome, error) {
		return s.Changes.RestoreSet(ctx, actor, name, revision, params.BaseRevision, options)
	})
}

// serveSetChange responds with what a change of one set did, or would do.
func serveSetChange(w http.ResponseWriter, r *http.Request,
	change func(context.Context, auth.Actor, changeset.Options) (changeset.Outcome, error),
) {
	serve(w, r, unlessDryRun(r, auth.EditValues), func(ctx context.Context, actor auth.Actor) (any, error) {
		options, errOptions := optionsIn(r)
		if err := cmp.Or(changeset.MayChangeSets(actor, options), errOptions); err != nil {
			return nil, err
		}
		options.Progress = ProgressOf(ctx)
		outcome, err := change(ctx, actor, options)
		if err != nil {
			return nil, err
		}
		set := outcome.Sets[0]
		return struct {
			currentSet
			api.ChangeReport
			Changed int                 `json:"changed"`
			Changes []api.SettingChange `json:"changes"`
		}{
			currentSet{valueSetOf(actor, set.After), outcome.Affected}, reportOf(outcome.Report),
			outcome.Changed, settingChangesOf(changeset.DiffSets(set.Before, set.After)),
		}, nil
	})
}

// currentSet embeds the fields, where the generated type for an allOf repeats each.
type currentSet struct {
	api.ValueSetFields
	Affected int `json:"affected"`
}

func valueSetOf(actor auth.Actor, set valueset.Set) api.ValueSetFields {
	fields := api.ValueSetFields{
		Name: set.Name, Revision: set.Revision, Selector: set.Selector.String(), Priority: set.Priority,
		Deleted: optional(set.Deleted), RestoredFrom: set.RestoredFrom,
		Author: set.Author, Approver: optional(set.Approver), CreatedAt: optional(set.CreatedAt),
	}
	// To a viewer, an empty text would say that the set has none.
	if actor.Can(auth.ReadShell) {
		fields.NaValues, fields.WaValues = &set.NAValues, &set.WAValues
	}
	return fields
}
