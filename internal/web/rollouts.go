package web

import (
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"
	"github.com/google/uuid"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/paging"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/refusal"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/rollout/detail"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/valueset"
)

// clustersPerStage bounds the part of a rollout's page that is fetched again and again.
const clustersPerStage = 25

func (s *Site) mountRollouts(router chi.Router) {
	page := func(permission auth.Permission, serve func(*visit) error) http.HandlerFunc {
		return s.page(permission, func(v *visit) error {
			if err := rollout.Authorize(v.Actor, permission); err != nil {
				return err
			}
			return serve(v)
		})
	}
	// one is for a route that names a rollout.
	one := func(permission auth.Permission, serve func(*visit, rollout.Rollout) error) http.HandlerFunc {
		return page(permission, func(v *visit) error {
			found, err := v.Rollouts.Get(v.ctx, v.Actor, detail.ParseID(v.param("rollout")))
			if err != nil {
				return err
			}
			return serve(v, found)
		})
	}
	router.Get("/rollouts", page(auth.Read, rolloutsPage))
	router.Get("/start-rollout", page(auth.Operate, startRolloutPage))
	router.Post("/start-rollout", page(auth.Operate, startRollout))
	router.Get("/rollouts/{rollout}", one(auth.Read, rolloutPage))
	router.Post("/rollouts/{rollout}", one(auth.Operate, pauseOrResume))
	router.Get("/rollouts/{rollout}/abort", one(auth.Operate, abortRollout))
	router.Post("/rollouts/{rollout}/abort", one(auth.Operate, abortRollout))
	router.Get("/rollouts/{rollout}/clusters", one(auth.Read, rolloutClustersPage))
	router.Get("/rollouts/{rollout}/clusters/{id}/skip", one(auth.Operate, skipCluster))
	router.Post("/rollouts/{rollout}/clusters/{id}/skip", one(auth.Operate, skipCluster))
}

// SeesRollouts and CanRollOut say what to offer the actor.
func (v *visit) SeesRollouts() bool { return rollout.Authorize(v.Actor, auth.Read) == nil }
func (v *visit) CanRollOut() bool   { return rollout.Authorize(v.Actor, auth.Operate) == nil }

// rolloutView is a rollout for the templates, which count stages from 1.
type rolloutView struct {
	detail.Rollout
	// Diff is how it changes a value set.
	Diff []diffLine
}

func viewRollout(of rollout.Rollout) rolloutView {
	return rolloutView{Rollout: detail.Rollout{Rollout: of}}
}

func (r rolloutView) Path() string { return "/rollouts/" + strconv.FormatInt(r.ID, 10) }

// Number returns what people call the stage with an index.
func (rolloutView) Number(index int) int { return index + 1 }

// SetHasPage is false for a new set, until the rollout has saved it.
func (r rolloutView) SetHasPage() bool {
	return *r.Change.ValueSet.BaseRevision > 0 || r.Status == rollout.Succeeded
}

// Overall adds up the stages.
func (r rolloutView) Overall() stageView {
	sum := rollout.StageProgress{Counts: map[rollout.State]int{}}
	for _, stage := range r.Stages {
		for state, count := range stage.Counts {
			sum.Counts[state] += count
		}
	}
	return stageView{StageProgress: sum}
}

// StageViews has the stages with the clusters that were read.
func (r rolloutView) StageViews() (stages []stageView) {
	for i, stage := range r.Stages {
		view := stageView{StageProgress: stage, Number: i + 1, Current: i == r.Current && !r.Ended()}
		if i < len(r.First) {
			view.First = r.First[i]
		}
		stages = append(stages, view)
	}
	return stages
}

// FirstMoved is as many of Moved as the rollout's own page lists.
func (r rolloutView) FirstMoved() []rollout.Member {
	return r.Moved[:min(len(r.Moved), maxListedClusters)]
}

type stageView struct {
	rollout.StageProgress
	Number  int
	Current bool
	First   []rollout.Member
}

func (s stageView) SoakText() string { return detail.SoakText(s.Soak) }

// Settled counts the clusters that it no longer waits for.
func (s stageView) Settled() int { return s.Count(rollout.Done, rollout.Skipped) }

// States lists those that it has a cluster in.
func (s stageView) States() (states []rollout.State) {
	for _, state := range rollout.States {
		if s.Counts[state] > 0 {
			states = append(states, state)
		}
	}
	return states
}

type rolloutsView struct {
	paging.Page[rolloutView]
	Statuses []rollout.Status
}

func rolloutsPage(v *visit) error {
	status, err := detail.ParseStatus(v.Field("status"))
	if err != nil {
		return err
	}
	found, err := v.Rollouts.List(v.ctx, v.Actor, status, v.pageRequest("cursor", listSize))
	if err != nil {
		return err
	}
	view := rolloutsView{Statuses: rollout.Statuses}
	view.NextCursor = found.NextCursor
	for _, each := range found.Items {
		view.Items = append(view.Items, viewRollout(each))
	}
	return v.render("rollouts", view)
}

// rolloutPage shows one rollout. Its script asks for the progress alone, again and again.
func rolloutPage(v *visit, found rollout.Rollout) (err error) {
	var view rolloutView
	if view.Rollout, err = detail.Of(v.ctx, v.Rollouts, v.Actor, found, clustersPerStage); err != nil {
		return err
	}
	if v.Field("part") == "progress" {
		v.Page = view
		return v.renderPart("rollout", "rollout-progress", v)
	}
	if set := found.Change.ValueSet; set != nil {
		before, err := v.setAt(set.Name, *set.BaseRevision)
		if err != nil {
			return err
		}
		view.Diff = setDiff(before, valueset.Set{Name: set.Name, Content: set.Content})
	}
	return v.render("rollout", view)
}

type rolloutClustersView struct {
	rolloutView
	Members paging.Page[rollout.Member]
	States  []rollout.State
}

func rolloutClustersPage(v *visit, found rollout.Rollout) error {
	var stage *int
	if text := v.Field("stage"); text != "" {
		number, _ := strconv.Atoi(text) // The filter refuses 0.
		stage = &number
	}
	filter, err := detail.ParseFilter(stage, v.Field("state"))
	if err != nil {
		return err
	}
	filter.OnlyMoved = v.Field("moved") != ""
	members, err := v.Rollouts.Members(v.ctx, v.Actor, found.ID, filter, v.pageRequest("cursor", maxListedClusters))
	if err != nil {
		return err
	}
	return v.render("rollout-clusters", rolloutClustersView{viewRollout(found), members, rollout.States})
}

func pauseOrResume(v *visit, found rollout.Rollout) (err error) {
	switch {
	case v.Field("do") == "pause":
		_, err = v.Rollouts.Pause(v.ctx, v.Actor, found.ID)
	case v.Field("do") != "resume":
		return refusal.Malformed.Errorf("The form asks neither to pause nor to resume.")
	// A second click, or a page that is out of date, must not open a gate that nobody has seen.
	case found.AtGate() && v.Field("gate") != strconv.Itoa(found.Current+1):
		err = refusal.Conflict.Errorf("The rollout has since reached stage %d, which is manual. It has not been begun.",
			found.Current+1)
	default:
		_, err = v.Rollouts.Resume(v.ctx, v.Actor, found.ID)
	}
	return v.afterSteering(found, err)
}

// afterSteering leads back to the rollout's page, which has the refusal if there was one.
func (v *visit) afterSteering(steered rollout.Rollout, err error) error {
	switch {
	case err == nil:
		return v.redirect(viewRollout(steered).Path())
	case v.refused(err):
		return rolloutPage(v, steered)
	}
	return err
}

// steeringView asks whether to skip a cluster or, if it names none, whether to abort.
type steeringView struct {
	rolloutView
	Action, ClusterName string
}

func abortRollout(v *visit, found rollout.Rollout) error {
	asks := v.r.Method != http.MethodPost
	if found.Status == rollout.Aborted || asks && found.Ended() {
		return v.afterSteering(found, nil)
	} else if asks {
		return v.render("rollout-confirm", steeringView{rolloutView: viewRollout(found), Action: v.r.URL.Path})
	}
	_, err := v.Rollouts.Abort(v.ctx, v.Actor, found.ID)
	return v.afterSteering(found, err)
}

func skipCluster(v *visit, found rollout.Rollout) error {
	id, _ := uuid.Parse(v.param("id")) // What is not a UUID names no cluster.
	if v.r.Method == http.MethodPost {
		_, err := v.Rollouts.Skip(v.ctx, v.Actor, found.ID, id)
		return v.afterSteering(found, err)
	}
	skipped, err := v.Fleet.Get(v.ctx, v.Actor, id)
	if err != nil || found.Ended() {
		return v.afterSteering(found, err)
	}
	return v.render("rollout-confirm", steeringView{viewRollout(found), v.r.URL.Path, skipped.Name})
}
