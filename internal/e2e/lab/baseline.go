package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// rootCAName is the ConfigMap that a controller puts in every namespace.
const rootCAName = "kube-root-ca.crt"

// baseline is an empty cluster that has finished setting itself up.
type baseline struct {
	objects   map[string]entry
	apiGroups int
}

// recordBaseline notes what Reset returns to. It must not be early: the control plane would keep remaking what it missed.
func (c *Cluster) recordBaseline(ctx context.Context) error {
	if err := c.await(ctx, c.rolesAggregated); err != nil {
		return err
	}
	groups, err := c.Client.Discovery().ServerGroups()
	if err != nil {
		return err
	}
	c.empty.apiGroups = len(groups.Groups)
	return c.await(ctx, func(ctx context.Context) (err error) {
		if c.empty.objects, err = c.store.list(ctx, true); err != nil {
			return err
		}
		for _, key := range lateKeys() {
			if _, ok := c.empty.objects[key]; !ok {
				return fmt.Errorf("%s does not exist", key)
			}
		}
		return nil
	})
}

// lateKeys are the objects that may appear after the API server calls itself ready.
func lateKeys() []string {
	keys := []string{
		"/registry/services/specs/default/kubernetes",
		"/registry/configmaps/kube-system/kube-apiserver-legacy-service-account-token-tracking",
	}
	for _, namespace := range []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease} {
		keys = append(keys, "/registry/serviceaccounts/"+namespace+"/default", "/registry/configmaps/"+namespace+"/"+rootCAName)
	}
	return keys
}

// rolesAggregated checks the end of the chain: the right to list pods flows from view through edit to admin.
func (c *Cluster) rolesAggregated(ctx context.Context) error {
	admin, err := c.Client.RbacV1().ClusterRoles().Get(ctx, "admin", metav1.GetOptions{})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(admin.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Resources, "pods") && slices.Contains(rule.Verbs, "list")
	}) {
		return errors.New("the admin role is not aggregated")
	}
	return nil
}
