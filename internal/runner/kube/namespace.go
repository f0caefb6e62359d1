package kube

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// DefaultServiceAccount is the one that a controller puts in every namespace.
const DefaultServiceAccount = "default"

const (
	serviceAccountPatience = 10 * time.Second
	namespacePollInterval  = 50 * time.Millisecond
)

// CreateNamespace makes a namespace, and waits until pods can be made in it. It reports false if there was one already.
func (c *Cluster) CreateNamespace(ctx context.Context, namespace *Object) (created bool, err error) {
	client, err := c.client(namespace)
	if err == nil {
		_, err = client.Create(ctx, namespace, metav1.CreateOptions{FieldManager: HelmManager})
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return false, err
	}
	accounts := c.Client.CoreV1().ServiceAccounts(namespace.GetName())
	// If it does not come, admission says so.
	_ = wait.PollUntilContextTimeout(ctx, namespacePollInterval, serviceAccountPatience, true, func(ctx context.Context) (bool, error) {
		_, err := accounts.Get(ctx, DefaultServiceAccount, metav1.GetOptions{})
		return err == nil, nil
	})
	return err == nil, nil
}

// HoldsRelease reports whether any Helm release is stored in a namespace.
func (c *Cluster) HoldsRelease(ctx context.Context, namespace string) (bool, error) {
	secrets, err := c.Names(ctx, secretResource, namespace)
	return slices.ContainsFunc(secrets, func(name string) bool { return strings.HasPrefix(name, "sh.helm.release.") }), err
}

// DeleteNamespace returns once the namespace is gone.
func (c *Cluster) DeleteNamespace(ctx context.Context, name string) error {
	namespaces := c.Client.CoreV1().Namespaces()
	if err := namespaces.Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	return wait.PollUntilContextCancel(ctx, 4*namespacePollInterval, true, func(ctx context.Context) (bool, error) {
		_, err := namespaces.Get(ctx, name, metav1.GetOptions{})
		return apierrors.IsNotFound(err), nil
	})
}
