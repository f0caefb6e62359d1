package kube

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

// Object is any Kubernetes object.
type Object = unstructured.Unstructured

// The field managers. A release's objects have to be Helm's: under any other name, a later "helm upgrade" by
// hand would fail with conflicts.
const (
	HelmManager    = "helm"
	ConsoleManager = "cloudpilot-console"
)

// Parse returns the objects in a manifest, with each list's items in its place.
func Parse(manifest string) (objects []*Object, err error) {
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		object := &Object{}
		if err == nil {
			err = yaml.Unmarshal(document, &object.Object)
		}
		_, hasItems := object.Object["items"]
		isList := hasItems && strings.HasSuffix(object.GetKind(), "List")
		// A template's empty loop leaves the items null.
		if err == nil && isList && object.Object["items"] != nil {
			err = object.EachListItem(func(item runtime.Object) error {
				objects = append(objects, item.(*Object))
				return nil
			})
		}
		if err != nil {
			return nil, err
		}
		if !isList && object.GetKind() != "" {
			objects = append(objects, object)
		}
	}
}

// New returns an object that has only its identity.
func New(kind schema.GroupVersionKind, namespace, name string) *Object {
	object := &Object{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// Describe returns Kind/name.
func Describe(object *Object) string { return object.GetKind() + "/" + object.GetName() }

// client returns the client for an object. A namespace means nothing on a kind that has none.
func (c *Cluster) client(object *Object) (dynamic.ResourceInterface, error) {
	kind := object.GroupVersionKind()
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return c.dynamic.Resource(mapping.Resource), nil
	}
	return c.dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace()), nil
}

// Live returns the cluster's version of an object, or nil if it has none.
func (c *Cluster) Live(ctx context.Context, object *Object) (live *Object, err error) {
	client, err := c.client(object)
	if err == nil {
		live, err = client.Get(ctx, object.GetName(), metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil, nil
	}
	return live, err
}

// IsNamespaced also holds for a kind that the cluster does not have.
func (c *Cluster) IsNamespaced(object *Object) bool {
	kind := object.GroupVersionKind()
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	return err != nil || mapping.Scope.Name() == meta.RESTScopeNameNamespace
}

// LiveNamed returns an object of a CRD with no namespace, such as nodeoverlays.karpenter.sh.
func (c *Cluster) LiveNamed(ctx context.Context, crd, name string) (*Object, error) {
	resource, err := c.resourceOf(crd)
	if err != nil {
		return nil, err
	}
	return c.dynamic.Resource(resource).Get(ctx, name, metav1.GetOptions{})
}

// Apply applies an object on the server's side, and takes over any field that another manager has.
func (c *Cluster) Apply(ctx context.Context, object *Object, manager string) error {
	body, err := object.MarshalJSON()
	if err == nil {
		_, err = c.patch(ctx, object, types.ApplyPatchType, body, applyOptions(manager, nil))
	}
	return err
}

func applyOptions(manager string, dryRun []string) metav1.PatchOptions {
	return metav1.PatchOptions{FieldManager: manager, Force: new(true), DryRun: dryRun, FieldValidation: metav1.FieldValidationStrict}
}

func (c *Cluster) patch(ctx context.Context, object *Object, kind types.PatchType, body []byte, options metav1.PatchOptions) (*Object, error) {
	client, err := c.client(object)
	if err != nil {
		return nil, err
	}
	return client.Patch(ctx, object.GetName(), kind, body, options)
}

// Delete deletes an object if it exists, and does not wait for what it owns.
func (c *Cluster) Delete(ctx context.Context, object *Object) error {
	client, err := c.client(object)
	if err != nil {
		return err
	}
	return deleteIfThere(ctx, client, object.GetName())
}

// DeleteNamed is Delete for an object of a CRD with no namespace, such as nodeoverlays.karpenter.sh.
func (c *Cluster) DeleteNamed(ctx context.Context, crd, name string) error {
	resource, err := c.resourceOf(crd)
	if err != nil {
		return err
	}
	return deleteIfThere(ctx, c.dynamic.Resource(resource), name)
}

func deleteIfThere(ctx context.Context, client dynamic.ResourceInterface, name string) error {
	err := client.Delete(ctx, name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// resourceOf returns the preferred version of a CRD's resource.
func (c *Cluster) resourceOf(crd string) (schema.GroupVersionResource, error) {
	return c.mapper.ResourceFor(schema.ParseGroupResource(crd).WithVersion(""))
}

// bookkeeping are the annotations that controllers and kubectl keep for themselves. kubectl's also holds a Secret's data.
var bookkeeping = []string{"deployment.kubernetes.io/revision", appsv1.DeprecatedTemplateGeneration, corev1.LastAppliedConfigAnnotation}

// Content returns an object without what the API server keeps for itself, so that two versions of it can be compared.
func Content(object *Object) map[string]any {
	if object == nil {
		return nil
	}
	content := object.DeepCopy().Object
	delete(content, "status")
	for _, field := range []string{"managedFields", "resourceVersion", "generation", "creationTimestamp", "uid"} {
		unstructured.RemoveNestedField(content, "metadata", field)
	}
	for _, annotation := range bookkeeping {
		unstructured.RemoveNestedField(content, "metadata", "annotations", annotation)
	}
	return content
}

// parallelRequests bounds the requests that are open at once, to be polite to a small API server.
const parallelRequests = 8

// ForEach calls do for several items at a time, and returns the first error.
func ForEach[T any](items []T, do func(int, T) error) error {
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, item := range items {
		group.Go(func() error { return do(i, item) })
	}
	return group.Wait()
}
