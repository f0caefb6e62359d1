package kube

import (
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
)

// HistoryStamp returns a text that changes whenever one of a release's Secrets does, or "" if it has none.
// It reads no Secret's data.
func (c *Cluster) HistoryStamp(ctx context.Context, release component.Release) (string, error) {
	secrets := c.metadata.Resource(secretResource).Namespace(release.Namespace)
	list, err := secrets.List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,name=" + release.Name})
	if err != nil {
		return "", err
	}
	var stamp strings.Builder
	for _, secret := range list.Items {
		fmt.Fprintln(&stamp, secret.UID, secret.ResourceVersion)
	}
	return stamp.String(), nil
}

// ForgetKinds makes the next request ask for the cluster's kinds again.
func (c *Cluster) ForgetKinds() { c.mapper.Reset() }

// LacksNamespace reports whether the API server says that there is no such namespace.
func (c *Cluster) LacksNamespace(ctx context.Context, name string) bool {
	_, err := c.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}

// Allows reports whether this connection has all of some rights. Anyone may ask that, and nothing is stored.
func (c *Cluster) Allows(ctx context.Context, rights []authorizationv1.ResourceAttributes) (bool, error) {
	for _, right := range rights {
		question := &authorizationv1.SelfSubjectAccessReview{}
		question.Spec.ResourceAttributes = &right
		answer, err := c.Client.AuthorizationV1().SelfSubjectAccessReviews().
			Create(ctx, question, metav1.CreateOptions{})
		if err != nil || !answer.Status.Allowed {
			return false, err
		}
	}
	return true, nil
}
