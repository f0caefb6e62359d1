package runner

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/utils/ptr"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/manifest"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/plan"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/runner/kube"
)

// podOwners holds what owns the pods of each kind of workload.
var podOwners = map[string]metav1.TypeMeta{
	"Deployment":  {APIVersion: "apps/v1", Kind: "ReplicaSet"},
	"StatefulSet": {APIVersion: "apps/v1", Kind: "StatefulSet"},
	"DaemonSet":   {APIVersion: "apps/v1", Kind: "DaemonSet"},
	"Job":         {APIVersion: "batch/v1", Kind: "Job"},
	"CronJob":     {APIVersion: "batch/v1", Kind: "Job"},
}

// podOf returns a pod as a workload's controller would make it.
func podOf(workload plan.Workload, typed runtime.Object) *corev1.Pod {
	template, _, _ := manifest.PodsOf(typed)
	template = template.DeepCopy()
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		GenerateName: workload.Name + "-", Namespace: workload.Namespace, Labels: template.Labels, Annotations: template.Annotations,
	}}
	// Some policies forbid a pod that has no owner.
	if owner, has := podOwners[workload.Kind]; has {
		pod.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: owner.APIVersion, Kind: owner.Kind, Name: workload.Name, UID: uuid.NewUUID(), Controller: new(true),
		}}
	}
	if set, isSet := typed.(*appsv1.StatefulSet); isSet {
		for _, claim := range set.Spec.VolumeClaimTemplates {
			source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + set.Name + "-0"}}
			pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name })
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
		}
	}
	return pod
}

// askAboutPods has the API server admit one pod of each of a step's workloads, and adds its answers to the report.
func (r *runner) askAboutPods(ctx context.Context, s *step) error {
	trials := make([]podTrial, len(s.workloads))
	err := kube.ForEach(s.workloads, func(i int, typed runtime.Object) (err error) {
		trials[i], err = r.tryPod(ctx, s, &s.report.Workloads[i], typed)
		return err
	})
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return r.cluster.Unreadable(err)
	}
	removed := byID(s.removed())
	for _, trial := range trials {
		r.warnFromAPIServer(s, trial.warnings)
		if removed[trial.account] != nil {
			s.report.Refusals = append(s.report.Refusals, fmt.Sprintf("%s runs as %s, which this run would delete, since the chart no longer "+
				"has it. To keep it, annotate it with helm.sh/resource-policy=keep.", trial.workload, trial.account))
		}
		if trial.denial != "" {
			trial.addDenialTo(&s.report, s.redactor, r.started.Options.SkipAdmission)
		}
	}
	return r.readQuotas(ctx, s)
}

// podTrial is the API server's answer about one pod, with the ways in which that pod differs from a real one.
type podTrial struct {
	workload plan.Workload
	account  objectID
	warnings []string
	// denial is the reason for a refusal, or "".
	denial string
	// standInAccount means that the trial had the default ServiceAccount, and bringsQuota that the chart has a quota.
	standInAccount, bringsQuota bool
	// makesRoom means that a real pod would take the place of a live one, where the trial came on top.
	makesRoom bool
}

// tryPod also gives the workload what admission adds to its pods, such as tolerations and default requests, since
// that decides where they fit. It passes over a workload with no pods, or whose namespace does not exist yet.
func (r *runner) tryPod(ctx context.Context, s *step, workload *plan.Workload, typed runtime.Object) (trial podTrial, err error) {
	if s.newNamespaces[workload.Namespace] || ptr.Deref(workload.Replicas, 1) == 0 {
		r.assumePriority(ctx, &workload.Pod)
		return trial, nil
	}
	pod := podOf(*workload, typed)
	trial = podTrial{
		workload: *workload, account: accountOf(pod), bringsQuota: s.brings("ResourceQuota"),
		makesRoom: s.isLive(*workload) && (workload.Unchanged || stopsAPodFirst(typed)),
	}
	if trial.standInAccount, err = r.leaveOutWhatIsToCome(ctx, s, pod); err != nil {
		return trial, err
	}
	admitted, warnings, denied := r.cluster.TryPod(ctx, pod)
	if trial.warnings = warnings; denied != nil {
		trial.denial = denied.Error()
		r.assumePriority(ctx, &workload.Pod)
	} else {
		admitted.Spec.PriorityClassName = cmp.Or(workload.Pod.PriorityClassName, admitted.Spec.PriorityClassName)
		workload.Pod = admitted.Spec
	}
	return trial, nil
}

func accountOf(pod *corev1.Pod) objectID {
	name := cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount, kube.DefaultServiceAccount)
	return idOf(kube.New(corev1.SchemeGroupVersion.WithKind("ServiceAccount"), pod.Namespace, name))
}

// leaveOutWhatIsToCome takes out of a pod the names of objects that the chart has yet to make, since admission would
// miss them. It reports whether the namespace's default ServiceAccount then stands in for the pod's own.
func (r *runner) leaveOutWhatIsToCome(ctx context.Context, s *step, pod *corev1.Pod) (standIn bool, err error) {
	// One that does not exist and is not coming has a refusal of its own.
	if !slices.Contains(r.facts.PriorityClasses, pod.Spec.PriorityClassName) {
		pod.Spec.PriorityClassName = ""
	}
	account := accountOf(pod)
	for _, object := range s.objects {
		isAccount := idOf(object) == account
		isRuntime := object.GetKind() == "RuntimeClass" && object.GetName() == ptr.Deref(pod.Spec.RuntimeClassName, "")
		if !isAccount && !isRuntime {
			continue
		}
		live, err := r.liveObject(ctx, s.release, object)
		switch {
		case err != nil:
			return false, err
		case live == nil && isAccount:
			pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount, standIn = "", "", true
		case live == nil:
			pod.Spec.RuntimeClassName = nil
		}
	}
	return standIn, nil
}

// assumePriority does for a pod that was not admitted what admission would have.
func (r *runner) assumePriority(ctx context.Context, pod *corev1.PodSpec) {
	if !slices.Contains(r.facts.PriorityClasses, pod.PriorityClassName) {
		return
	}
	if class, err := r.cluster.Client.SchedulingV1().PriorityClasses().Get(ctx, pod.PriorityClassName, metav1.GetOptions{}); err == nil {
		pod.Priority, pod.PreemptionPolicy = &class.Value, class.PreemptionPolicy
	}
}

func (r *runner) warnFromAPIServer(s *step, warnings []string) {
	for _, warning := range warnings {
		r.out.WarnOnce("The API server warns: " + s.redactor.text(warning))
	}
}

func (s *step) brings(kind string) bool {
	return slices.ContainsFunc(s.objects, func(object *kube.Object) bool { return object.GetKind() == kind })
}

func (s *step) isLive(workload plan.Workload) bool {
	return slices.ContainsFunc(s.release.applied, func(object *kube.Object) bool {
		return idOf(object).isOf(workload) && s.release.live[idOf(object)] != nil
	})
}

func (id objectID) isOf(workload plan.Workload) bool {
	return id.Kind == workload.Kind && id.namespace == workload.Namespace && id.name == workload.Name
}

// stopsAPodFirst reports whether a rollout can go on when there is no room for one more pod.
func stopsAPodFirst(typed runtime.Object) bool {
	deployment, isDeployment := typed.(*appsv1.Deployment)
	if !isDeployment || deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return true
	}
	rolling := ptr.Deref(deployment.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	unavailable := intstr.ValueOrDefault(rolling.MaxUnavailable, intstr.FromString("25%"))
	pods, _ := intstr.GetScaledValueFromIntOrPercent(unavailable, int(ptr.Deref(deployment.Spec.Replicas, 1)), false) // The dry run has passed it.
	return pods > 0
}

var (
	aboutAccount = regexp.MustCompile(`(?i)service.?account|\bsa\b`)
	// trialName is how the API server names the pod, which is no name that a user could find.
	trialName = regexp.MustCompile(`^pods "[^"]*" is forbidden: `)
)

// addDenialTo reports the denial as a refusal, unless a real pod may pass or the run can do without it.
func (t podTrial) addDenialTo(report *plan.Report, hide redactor, skip bool) {
	needsQuota := strings.Contains(t.denial, "insufficient quota to match these scopes")
	sentence := fmt.Sprintf("The API server refuses the pods of %s in namespace %s: %s.",
		t.workload, t.workload.Namespace, strings.TrimSuffix(hide.text(trialName.ReplaceAllString(t.denial, "")), "."))
	if class := t.workload.Pod.PriorityClassName; needsQuota && class != "" {
		sentence += fmt.Sprintf(" That namespace needs a ResourceQuota whose scopeSelector has PriorityClass In [%s].", class)
	}
	switch {
	// The report's own sum of the quotas decides.
	case t.makesRoom && strings.Contains(t.denial, "exceeded quota"), needsQuota && t.bringsQuota:
	case t.standInAccount && aboutAccount.MatchString(t.denial):
		report.Warnings = append(report.Warnings, sentence+" That trial had the default ServiceAccount, since their own is still to be made.")
	// The run's own rights say nothing of a controller's.
	case skip, strings.Contains(t.denial, `cannot create resource "pods"`):
		report.Warnings = append(report.Warnings, sentence)
	case t.workload.OnEveryNode():
		report.Warnings = append(report.Warnings, sentence+" The run goes on without them.")
	default:
		report.Refusals = append(report.Refusals, sentence,
			"If that rule does not hold for the pods of a controller, export CLOUDPILOT_SKIP_ADMISSION_CHECK=true.")
	}
}
