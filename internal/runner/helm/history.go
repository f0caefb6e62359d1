package helm

import (
	"fmt"
	"reflect"
	"slices"

	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
)

// numberContents gives each revision the number of the first that has the same chart and values.
func numberContents(revisions []Revision) {
	for i, revision := range revisions {
		first := slices.IndexFunc(revisions, func(other Revision) bool {
			return other.Chart == revision.Chart && other.ChartVersion == revision.ChartVersion &&
				(len(other.Values)+len(revision.Values) == 0 || reflect.DeepEqual(other.Values, revision.Values))
		})
		revisions[i].Content = revisions[first].Number
	}
}

// MarkFailed ends the newest revision if it is pending, so that Helm will upgrade over it.
func (r *Release) MarkFailed() error {
	stored, err := r.config.Releases.Last(r.Name)
	if err != nil {
		return fmt.Errorf("read release %s: %w", r.Name, err)
	}
	newest := stored.(*releasev1.Release)
	if !newest.Info.Status.IsPending() {
		return nil
	}
	newest.SetStatus(releasecommon.StatusFailed, "The run was cut short")
	if err := r.config.Releases.Update(newest); err != nil {
		return fmt.Errorf("end revision %d of release %s: %w", newest.Version, r.Name, err)
	}
	return nil
}

// Keep spares some revisions when the history is pruned.
func (r *Release) Keep(revisions ...int) { r.kept = append(r.kept, revisions...) }

// prune makes room for one more revision. Helm's own pruning would spare only the one that is deployed.
func (r *Release) prune(needed ...int) error {
	if r.maxHistory <= 0 {
		return nil
	}
	history, err := r.History()
	if err != nil {
		return err
	}
	excess := len(history) - r.maxHistory + 1
	for i, revision := range history {
		// Helm numbers the next revision after the last, and takes the objects to delete from it.
		spared := i == len(history)-1 || revision.Status == releasecommon.StatusDeployed.String() ||
			slices.Contains(r.kept, revision.Number) || slices.Contains(needed, revision.Number)
		if excess <= 0 || spared {
			continue
		}
		if _, err := r.config.Releases.Delete(r.Name, revision.Number); err != nil {
			return fmt.Errorf("prune revision %d of release %s: %w", revision.Number, r.Name, err)
		}
		excess--
	}
	return nil
}
