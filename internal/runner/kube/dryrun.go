package kube

import (
	"context"
	"regexp"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

var dryRun = []string{metav1.DryRunAll}

// Trial is the API server's answer to a dry run. Callers must not change the Result.
type Trial struct {
	Result   *Object
	Warnings []string
}

// TryApply returns what Apply would make of an object, and changes nothing. Finding drift and checking a step often
// ask the same, so an answer is kept until the run writes to the cluster.
func (c *Cluster) TryApply(ctx context.Context, object *Object, manager string) (trial Trial, err error) {
	body, err := object.MarshalJSON()
	if err != nil {
		return Trial{}, err
	}
	question := manager + string(body)
	if known, found := c.trials.Load(question); found {
		return known.(Trial), nil
	}
	var heard warnings
	trial.Result, err = c.patch(heard.listen(ctx), object, types.ApplyPatchType, body, applyOptions(manager, dryRun))
	if trial.Warnings = heard.texts; err == nil {
		c.trials.Store(question, trial)
	}
	return trial, err
}

// TryPod returns a pod as admission would leave it, and makes none.
func (c *Cluster) TryPod(ctx context.Context, pod *corev1.Pod) (admitted *corev1.Pod, said []string, err error) {
	var heard warnings
	admitted, err = c.Client.CoreV1().Pods(pod.Namespace).Create(heard.listen(ctx), pod, metav1.CreateOptions{DryRun: dryRun})
	return admitted, heard.texts, err
}

// CanReplace reports whether an object would be accepted in the place of the live one. It changes nothing.
func (c *Cluster) CanReplace(ctx context.Context, object *Object) bool {
	client, errClient := c.client(object)
	live, errLive := c.Live(ctx, object)
	if errClient != nil || errLive != nil || live == nil {
		return false
	}
	replacement := object.DeepCopy()
	replacement.SetResourceVersion(live.GetResourceVersion())
	_, err := client.Update(ctx, replacement, metav1.UpdateOptions{DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict})
	return err == nil
}

// policyError matches the words of the API server itself, since a policy or a webhook may choose any status.
var policyError = regexp.MustCompile(`denied (the )?request|failed calling webhook`)

// IsDenied reports whether admission refused an object, as opposed to its being invalid.
func IsDenied(err error) bool {
	return err != nil && (apierrors.IsForbidden(err) || policyError.MatchString(err.Error()))
}

// warnings collects those of the requests that listen to it. Any other warning is dropped, since it may quote a value.
type warnings struct {
	mu    sync.Mutex
	texts []string
}

type warningsKey struct{}

func (w *warnings) listen(ctx context.Context) context.Context {
	return context.WithValue(ctx, warningsKey{}, w)
}

type warningHandler struct{}

// HandleWarningHeaderWithContext is called by client-go.
func (warningHandler) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if w, listens := ctx.Value(warningsKey{}).(*warnings); listens {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.texts = append(w.texts, text)
	}
}
