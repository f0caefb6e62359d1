package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/pager"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/crd"
)

const crdPollInterval = 50 * time.Millisecond

var crdResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// CRDKind is the kind of a CRD.
const CRDKind = "CustomResourceDefinition"

// OnlyCRDs returns those of some objects that are.
func OnlyCRDs(objects []*Object) []*Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object *Object) bool { return object.GetKind() != CRDKind })
}

// HoldsCRD reports whether applying a CRD would leave the one in place as it is. In doubt it says no.
func HoldsCRD(has, wants *crd.Definition) bool {
	return equality.Semantic.DeepEqual(has.Spec, wants.Spec) && includes(has.Labels, wants.Labels) && includes(has.Annotations, wants.Annotations)
}

func includes(all, some map[string]string) bool {
	for key, value := range some {
		if own, found := all[key]; !found || own != value {
			return false
		}
	}
	return true
}

// TypedCRD returns a CRD with its defaults.
func TypedCRD(object *Object) (*crd.Definition, error) {
	if object.GetKind() != CRDKind {
		return nil, fmt.Errorf("%s is not a CRD", Describe(object))
	}
	var definition crd.Definition
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &definition)
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&definition)
	return &definition, err
}

// CRDMetadata returns that of those named CRDs which the cluster has.
func (c *Cluster) CRDMetadata(ctx context.Context, names []string) ([]metav1.PartialObjectMetadata, error) {
	found := make([]metav1.PartialObjectMetadata, len(names))
	err := ForEach(names, func(i int, name string) error {
		metadata, err := c.metadata.Resource(crdResource).Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			metadata.SetGroupVersionKind(crdResource.GroupVersion().WithKind(CRDKind))
			found[i] = *metadata
		} else if !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
	return slices.DeleteFunc(found, func(metadata metav1.PartialObjectMetadata) bool { return metadata.Name == "" }), err
}

// Serves reports whether the cluster has the CRD of this name.
func (c *Cluster) Serves(name string) bool {
	_, err := c.resourceOf(name)
	return err == nil
}

// EachStored calls use for each object of a CRD.
func (c *Cluster) EachStored(ctx context.Context, definition *crd.Definition, use func(*Object)) error {
	version := crd.ReadVersion(definition)
	if version == "" {
		return nil
	}
	return c.each(ctx, schema.GroupVersionResource{Group: definition.Spec.Group, Version: version, Resource: definition.Spec.Names.Plural}, use)
}

func (c *Cluster) each(ctx context.Context, resource schema.GroupVersionResource, use func(*Object)) error {
	return eachListed(ctx, c.dynamic.Resource(resource).List, use)
}

// eachListed lists in pages, and holds one at a time.
func eachListed[List, Item runtime.Object](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), use func(Item)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	pages.PageBufferSize = 0
	return pages.EachListItem(ctx, everything, func(item runtime.Object) error {
		use(item.(Item))
		return nil
	})
}

// AwaitCRDs returns once the CRDs are established, and this connection knows their kinds.
func (c *Cluster) AwaitCRDs(ctx context.Context, crds []*Object, timeout time.Duration) error {
	return wait.PollUntilContextTimeout(ctx, crdPollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		c.mapper.Reset()
		return !slices.ContainsFunc(crds, func(definition *Object) bool { return !c.isEstablished(ctx, definition) }), nil
	})
}

func (c *Cluster) isEstablished(ctx context.Context, object *Object) bool {
	live, _ := c.Live(ctx, object) // A failure counts as not yet.
	if live == nil {
		return false
	}
	definition, err := TypedCRD(live)
	if err != nil {
		return true // A chart's crds folder may hold other objects, which need no wait.
	}
	for _, version := range definition.Spec.Versions {
		_, err := c.mapper.RESTMapping(schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}, version.Name)
		if version.Served && err != nil {
			return false
		}
	}
	return apihelpers.IsCRDConditionTrue(definition, apiextensionsv1.Established)
}
