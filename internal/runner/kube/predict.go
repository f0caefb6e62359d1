package kube

import (
	"encoding/base64"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// PredictApply returns what Helm's apply would make of a live object, and asks the API server nothing. Unlike a dry
// run it needs no right to write, and adds neither defaults nor what webhooks would.
func PredictApply(live, manifest *Object) (*Object, error) {
	merged, err := applyLocally(live, []*Object{withoutStringData(manifest)})
	if err != nil {
		return nil, err
	}
	typed, err := scheme.Scheme.New(merged.GroupVersionKind())
	if err != nil {
		return merged, nil // A custom resource is stored as it is written.
	}
	// The API server stores a built-in kind through its type, which turns 1000m into 1 and drops empty fields.
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(merged.Object, typed); err != nil {
		return nil, err
	}
	stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return &Object{Object: stored}, err
}

// withoutStringData gives a Secret's stringData the place where it is stored.
func withoutStringData(manifest *Object) *Object {
	if manifest.GroupVersionKind() != corev1.SchemeGroupVersion.WithKind("Secret") {
		return manifest
	}
	secret := manifest.DeepCopy()
	// Helm has applied it, so its fields have the right types.
	texts, _, _ := unstructured.NestedStringMap(secret.Object, "stringData")
	for key, text := range texts {
		_ = unstructured.SetNestedField(secret.Object, base64.StdEncoding.EncodeToString([]byte(text)), "data", key)
	}
	delete(secret.Object, "stringData")
	return secret
}
