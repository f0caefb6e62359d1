package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/helm"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// namespacePatience is how long the deletion of an empty namespace is waited for.
const namespacePatience = 2 * time.Minute

// checkInNewNamespace is the last check of a first install. Only its own namespace can say what is admitted there,
// so it makes that, and tries the steps again. A plan makes nothing, and says what it could not ask.
func (r *runner) checkInNewNamespace(ctx context.Context, steps []*step) error {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return !s.newNamespaces[s.Release.Namespace] })
	var reports []plan.Report
	for _, s := range steps {
		name, namespace := s.Release.Namespace, namespaceFor(s)
		r.out.Step("Check %s in namespace %s", s.Title(), name)
		if _, err := r.cluster.TryApply(ctx, namespace, kube.HelmManager); err != nil {
			return fmt.Errorf("Kubernetes refuses to make namespace %s. Nothing was changed.\n%s", name, s.redactor.error(err))
		}
		if r.isPlan() {
			r.out.Note("It does not exist, and a plan does not make it. The run asks whether its policies and quotas admit the pods.")
			continue
		}
		if err := r.mayGoOn(ctx); err != nil {
			return err
		}
		created, err := r.cluster.CreateNamespace(ctx, namespace)
		if err != nil {
			return fmt.Errorf("Namespace %s could not be made. Nothing was changed.\n%s", name, s.redactor.error(err))
		}
		r.facts.Namespaces[name] = plan.Namespace{}
		if created {
			r.madeNamespaces = append(r.madeNamespaces, name)
		}
		delete(s.newNamespaces, name)
		warnings, err := r.dryRun(ctx, s)
		if r.warnFromAPIServer(s, warnings); err != nil {
			return plan.Fault(r.refusal(ctx, s, err), s.Component)
		}
		if err := r.askAboutPods(ctx, s); err != nil {
			return err
		}
		reports = append(reports, s.report)
	}
	return r.judge(plan.CheckAdmission(reports))
}

// namespaceFor returns the chart's own object for its release's namespace, or else the one that Helm would make.
func namespaceFor(s *step) *kube.Object {
	name := s.Release.Namespace
	for _, object := range helm.Owned(s.objects, s.Release) {
		if object.GetKind() == "Namespace" && object.GetName() == name {
			return object
		}
	}
	namespace := kube.New(corev1.SchemeGroupVersion.WithKind("Namespace"), "", name)
	namespace.SetLabels(map[string]string{"name": name})
	return namespace
}

// removeNamespaces undoes checkInNewNamespace for a run that does not go on.
func (r *runner) removeNamespaces(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), namespacePatience)
	defer cancel()
	for _, name := range r.madeNamespaces {
		reply, _ := r.console.exchangeJournal(ctx) // Without an answer, only the namespace itself tells.
		inUse, err := r.cluster.HoldsRelease(ctx, name)
		if inUse || reply.OthersAtWork {
			r.out.Note("Namespace %s was made for this check. It stays, since another run may be using it.", name)
			continue
		}
		if err == nil {
			done := r.out.Waiting(func() string { return "namespace " + name + " to be removed again" })
			err = r.cluster.DeleteNamespace(ctx, name)
			done()
		}
		if err != nil {
			r.out.Warn("Namespace %s was made for this check, and is not gone yet: %v", name, err)
		} else {
			r.out.Note("Namespace %s was made for this check, and has been removed again.", name)
		}
	}
}
