package runner

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/adoption"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/protocol"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// adopt finds the releases that exist, and has the console store where they are and their values.
// It only reads the cluster.
func (r *runner) adopt(ctx context.Context) error {
	if err := r.observe(ctx); err != nil {
		return err
	}
	if err := r.listCandidates(ctx); err != nil {
		return r.cluster.Unreadable(err)
	}
	planned, err := r.getPlan(ctx)
	if err != nil {
		return err
	}
	request := protocol.AdoptRequest{KubeSystemUID: r.facts.KubeSystemUID, Releases: map[component.Name]protocol.LiveRelease{}}
	for _, each := range planned.Adoptees {
		if request.Releases[each.Component], err = r.readAdoptee(ctx, each); err != nil {
			return err
		}
	}
	if r.isPlan() {
		r.wouldChange = len(request.Releases) > 0
		r.out.Say("This was a plan. Nothing was changed, and no value was sent to the console.")
		return nil
	}
	if len(request.Releases) > 0 {
		r.out.Step("Store it in the console")
		var adopted protocol.Adopted
		if err := r.console.ask(ctx, "adopt", request, &adopted); err != nil {
			return err
		}
		r.out.Print(adopted.Messages)
	}
	r.out.Say(planned.Done)
	return nil
}

// readAdoptee reads one release, and says what its owner should know of it.
func (r *runner) readAdoptee(ctx context.Context, adoptee plan.Adoptee) (live protocol.LiveRelease, err error) {
	spec := adoptee.Component.Spec()
	r.out.Step("Read the %s in Helm release %s", spec.Title, adoptee.Release)
	of, err := r.openRelease(adoptee.Component, protocol.Watched{Release: adoptee.Release})
	if err != nil {
		return live, err
	}
	if of.state, err = r.inspect(ctx, of); err != nil {
		return live, r.cluster.Unreadable(err)
	}
	if of.outline().Newest().Number != adoptee.Revision.Number {
		return live, fmt.Errorf("Release %s has just been changed. Nothing was stored. Run the command again.",
			adoptee.Release)
	}
	revision := of.revision(adoptee.Revision.Number)
	r.out.Mask(filledIn(of.history)...)
	if filled := stillFilled(of.history, revision.Values); len(filled) > 0 {
		return live, fmt.Errorf("The values of release %s were filled from references, such as at %s, "+
			"and those are never sent to the console. Nothing was stored. "+
			"Name the release on the record, and save its values with their references.",
			adoptee.Release, filled[0].Path)
	}
	r.out.Hide(newRedactor(nil, revision.Values).inKeys)
	live = protocol.LiveRelease{
		Values: adoption.KeepNumbers(normalized(revision.Values), revision.Text()), Seen: of.seen,
		VariableIsSet: strings.TrimSpace(r.getenv(spec.ValuesVariable)) != "",
	}
	if _, err := adoption.Text(ctx, adoptee, live.Values); err != nil {
		return live, err
	}
	if live.CRDOwner, err = r.ownerOfCRDs(ctx, of, revision.CRDNames()); err != nil {
		return live, r.cluster.Unreadable(err)
	}

	r.describeValues(adoptee, live.Values)
	r.compareWithProfile(adoptee, live.Values, of.applied)
	r.describeRelease(adoptee, live)
	r.out.Print(adoptee.Outlook)
	return live, nil
}

var imagePin = regexp.MustCompile(`(^|\.)image\.(\w+\.)?(tag|digest)$`)

// describeValues prints paths, and never a value.
func (r *runner) describeValues(adoptee plan.Adoptee, live values.Tree) {
	var paths, pins []string
	for path, value := range values.Leaves(live) {
		paths = append(paths, path.String())
		if imagePin.MatchString(path.String()) && value != nil && value != "" {
			pins = append(pins, path.String())
		}
	}
	revision := adoptee.Revision
	r.out.Note("Revision %d has the chart %s %s. Values to store: %d.",
		revision.Number, revision.Chart, revision.ChartVersion, len(paths))
	if r.isPlan() {
		for _, path := range paths {
			r.out.Say(indent + "  " + protocol.OneLine(path))
		}
	}
	if len(pins) > 0 {
		r.out.Warn("Its values pin an image, at %s, so an upgrade would run that image under a newer chart. "+
			"Remove or change the pin before you upgrade.", strings.Join(pins, " and "))
	}
	for _, secret := range check.SecretPaths(live) {
		r.out.Warn("%s looks like a secret, and every operator of the console can read stored values. "+
			"Move it to a Kubernetes Secret before you adopt, "+
			"or afterwards write ${secret:NAME/KEY} in its place and rotate it.",
			check.SecretName(live, secret))
	}
}

// compareWithProfile says where the release differs from what the console would have installed. The release wins.
func (r *runner) compareWithProfile(adoptee plan.Adoptee, live values.Tree, objects []*kube.Object) {
	record := r.started.Record
	_, conflicts := values.Recipe{Rules: adoptee.Rules}.Compare(record, live)
	var leftOut []string
	for _, conflict := range conflicts {
		leftOut = append(leftOut, conflict.Path.String())
		if conflict.Field == values.Identity {
			r.out.Warn("The release does not have the record's identity at %s, and keeps what it has. "+
				"To give it the record's, write ${identity} there in the stored values.", conflict.Path)
		}
	}
	if len(leftOut) > 0 {
		slices.Sort(leftOut)
		r.out.Note("The profile will not set these, since that would change the release: %s.",
			strings.Join(slices.Compact(leftOut), ", "))
	}
	if name := clusterNameIn(objects); name != "" && name != record[values.ClusterName] && adoptee.Component == component.NA {
		const fix = "It keeps that name. If this is the wrong cluster, check the kube context."
		r.out.Finding(protocol.Warning,
			fmt.Sprintf("The release calls its cluster %.100s, and the record calls it %s. %s",
				name, record[values.ClusterName], fix),
			"The release has another name for its cluster than the record. "+fix)
	}
}

// clusterNameIn returns the name that a controller is given for its cluster, by whichever value.
func clusterNameIn(objects []*kube.Object) string {
	for _, object := range ofKinds(objects, "Deployment") {
		var deployment appsv1.Deployment
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &deployment) // The cluster has taken it.
		for _, container := range deployment.Spec.Template.Spec.Containers {
			for _, variable := range slices.Backward(container.Env) {
				if variable.Name == "CLUSTER_NAME" {
					return variable.Value
				}
			}
		}
	}
	return ""
}

func (r *runner) describeRelease(adoptee plan.Adoptee, live protocol.LiveRelease) {
	if !live.Seen.Healthy() {
		r.out.Warn("It is not ready: %s.", live.Seen.Problems())
	}
	for _, drift := range live.Seen.Drift {
		r.out.Warn("Edited by hand, which its values do not explain: %s", drift)
	}
	if len(live.Seen.Drift) > 0 {
		r.out.Note("An upgrade may undo those edits, as a plan will show. To keep one, add it to the stored values.")
	}
	if live.CRDOwner != "" {
		r.out.Note("Its CRDs belong to %s, so adopting sets manageCRDs to false. "+
			"Upgrade them there before each upgrade here.", live.CRDOwner)
	}
	if live.VariableIsSet {
		r.out.Warn("%s is set, and goes above the stored values, so an upgrade may change the release.",
			adoptee.Component.Spec().ValuesVariable)
	}
}
