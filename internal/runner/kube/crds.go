package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
)

const crdPollInterval = 50 * time.Millisecond

var crdResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// Outdated returns those of a chart's CRDs that the cluster lacks or has in another form. Reading them is much
// cheaper for the API server than applying them, which compiles all their validation rules.
func (c *Cluster) Outdated(ctx context.Context, crds []*Object) ([]*Object, error) {
	outdated := make([]*Object, len(crds))
	err := ForEach(crds, func(i int, crd *Object) error {
		live, err := c.Live(ctx, crd)
		if live == nil || !holdsCRD(live, crd) {
			outdated[i] = crd
		}
		return err
	})
	return slices.DeleteFunc(outdated, func(crd *Object) bool { return crd == nil }), err
}

// holdsCRD reports whether applying a CRD would leave the live one as it is. In doubt it says no.
func holdsCRD(live, wanted *Object) bool {
	has, errLive := typedCRD(live)
	wants, errWanted := typedCRD(wanted)
	if errLive != nil || errWanted != nil {
		return false
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(wants)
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

func typedCRD(object *Object) (*apiextensionsv1.CustomResourceDefinition, error) {
	if object.GetKind() != "CustomResourceDefinition" {
		return nil, fmt.Errorf("%s is not a CRD", Describe(object))
	}
	var crd apiextensionsv1.CustomResourceDefinition
	return &crd, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd)
}

// AwaitCRDs returns once the CRDs are established, and this connection knows their kinds.
func (c *Cluster) AwaitCRDs(ctx context.Context, crds []*Object, timeout time.Duration) error {
	return wait.PollUntilContextTimeout(ctx, crdPollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		c.mapper.Reset()
		return !slices.ContainsFunc(crds, func(crd *Object) bool { return !c.serves(ctx, crd) }), nil
	})
}

func (c *Cluster) serves(ctx context.Context, object *Object) bool {
	live, _ := c.Live(ctx, object) // A failure counts as not yet.
	if live == nil {
		return false
	}
	crd, err := typedCRD(live)
	if err != nil {
		return true // A chart's crds folder may hold other objects, which need no wait.
	}
	for _, version := range crd.Spec.Versions {
		_, err := c.mapper.RESTMapping(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}, version.Name)
		if version.Served && err != nil {
			return false
		}
	}
	return apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established)
}
