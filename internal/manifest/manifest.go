// Package manifest reads rendered objects, and finds what the API server would refuse in them. It does no I/O.
package manifest

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/memo"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/placement"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Object is one rendered object.
type Object struct {
	Kind, Name string
	Problems   []Problem
	Duplicates []Duplicate
	WrongUnits []WrongUnit
	// Workload is set if the object runs pods and has fields of the right types.
	Workload *placement.Workload
}

// Problem is a field that the API server would refuse.
type Problem struct {
	// Path leads to it within the object. A list's index is a key like any other.
	Path values.Path
	// Other, if set, is a second field that could be fixed in its place.
	Other values.Path
	// Value is what the object has there.
	Value any
	// Cause completes a sentence whose subject is the field.
	Cause string
	// Suggestion is the field that a misspelt one was probably meant to be.
	Suggestion string
	// OfShape means that the fault is in a key or a type, so that no other text in the field would mend it.
	OfShape bool
}

// known holds what each document came to. Most of a chart's are the same for every cluster.
var known = memo.New[document](512 << 10)

// document has no object if it is empty or a test.
type document struct {
	object *Object
	err    error
}

// Read returns the objects in a rendered file of a release in a namespace. Their maps and lists are shared, and must
// not be changed. Tests are left out, since an install does not make them.
func Read(file, namespace string) ([]Object, error) {
	var objects []Object
	for _, text := range documents(file) {
		if strings.TrimSpace(text) == "" {
			continue
		}
		found := known.Get(text, readDocument)
		if found.err != nil {
			return nil, found.err
		}
		if found.object != nil {
			objects = append(objects, found.object.in(namespace))
		}
	}
	return objects, nil
}

// documents cuts a file at each --- that starts a line.
func documents(file string) []string {
	texts := strings.Split(strings.TrimPrefix(file, "---"), "\n---")
	for i := range texts[:len(texts)-1] {
		texts[i] += "\n"
	}
	return texts
}

func (o Object) in(namespace string) Object {
	if o.Workload != nil {
		o.Workload = new(*o.Workload)
		o.Workload.Namespace = namespace
	}
	return o
}

func readDocument(text string) document {
	if swells(text) {
		return document{err: errSwells}
	}
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return document{err: err}
	}
	var tree values.Tree
	if err := json.Unmarshal(encoded, &tree); err != nil {
		return document{err: fmt.Errorf("a document is not an object: %w", err)}
	}
	hook, _ := values.Path{"metadata", "annotations", "helm.sh/hook"}.Lookup(tree)
	if len(tree) == 0 || strings.Contains(fmt.Sprint(hook), "test") {
		return document{}
	}
	return document{object: new(read(tree, encoded))}
}

func read(tree values.Tree, encoded []byte) Object {
	name, _ := values.Path{"metadata", "name"}.Lookup(tree)
	object := Object{Kind: fmt.Sprint(tree["kind"]), Name: fmt.Sprint(name)}
	found := &findings{root: tree}
	typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(fmt.Sprint(tree["apiVersion"]), object.Kind))
	if err != nil {
		// Of a custom resource, only the metadata has a known shape.
		found.checkShape(values.Path{"metadata"}, tree["metadata"], reflect.TypeFor[metav1.ObjectMeta]())
		object.Problems = found.problems
		return object
	}
	found.checkShape(nil, tree, reflect.TypeOf(typed))
	// The decoder must see no field that was not checked: it heeds letter case, and the check must have reached the end.
	if !found.undecodable && !found.full() && kjson.Unmarshal(encoded, typed) == nil {
		found.checkObject(typed, object.Kind)
		if template, at, replicas := PodsOf(typed); template != nil {
			found.checkPods(template, at, replicas, typed)
			object.Workload = &placement.Workload{
				Kind: object.Kind, Name: object.Name, Replicas: replicas, PodLabels: template.Labels, Pod: template.Spec,
			}
		}
	}
	object.Problems, object.Duplicates, object.WrongUnits = found.problems, found.duplicates, found.wrongUnits
	return object
}

// PodsOf returns the template of an object's pods, its path, and how many there are.
func PodsOf(object any) (*corev1.PodTemplateSpec, values.Path, *int32) {
	usual := values.Path{"spec", "template"}
	switch object := object.(type) {
	case *appsv1.Deployment:
		return &object.Spec.Template, usual, object.Spec.Replicas
	case *appsv1.StatefulSet:
		return &object.Spec.Template, usual, object.Spec.Replicas
	case *appsv1.DaemonSet:
		return &object.Spec.Template, usual, nil
	case *batchv1.Job:
		return &object.Spec.Template, usual, nil
	case *batchv1.CronJob:
		return &object.Spec.JobTemplate.Spec.Template, values.Path{"spec", "jobTemplate", "spec", "template"}, nil
	case *corev1.Pod:
		return &corev1.PodTemplateSpec{ObjectMeta: object.ObjectMeta, Spec: object.Spec}, nil, nil
	}
	return nil, nil, nil
}
