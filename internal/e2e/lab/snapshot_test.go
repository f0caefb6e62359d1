package lab_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

const workloads = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: none}]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: main, image: none}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Cluster
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`

// differing returns the keys whose objects were added, changed or removed.
func differing(before, after map[string]string) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	maps.DeleteFunc(all, func(key, _ string) bool { return before[key] == after[key] })
	return slices.Sorted(maps.Keys(all))
}

func TestSnapshotIgnoresWhatTheControlPlaneDoes(t *testing.T) {
	f := newFixture(t, lab.Node{Name: "a"})
	f.AddStorageClass(t, "standard", storagev1.VolumeBindingWaitForFirstConsumer, true)
	f.SetOutcome(always(lab.Hold))
	f.create(t, workloads+"---"+barePod+"---"+widgetCRD+"---\n{apiVersion: v1, kind: Namespace, metadata: {name: new}}")
	before := f.Snapshot(t)

	f.SetOutcome(nil)
	f.awaitPods(t, slices.Repeat([]string{"Running running ready"}, 3)...)
	assert.Equal(t, before, f.Snapshot(t))
}

func TestSnapshotCopesWithAStatefulSetWhosePodsAreRefused(t *testing.T) {
	f := newFixture(t)
	f.create(t, `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {priorityClassName: missing, containers: [{name: main, image: none}]}
`)
	assert.Contains(t, f.Snapshot(t), "StatefulSet/default/db")
}

func TestSnapshotShowsEachChange(t *testing.T) {
	f := newFixture(t, lab.Node{Name: "a"})
	f.create(t, workloads+"---"+widgetCRD)
	before := f.Snapshot(t)
	for _, step := range [][2]string{
		{"create namespace new", "Namespace//new"},
		{"create secret generic key --namespace=new --from-literal=a=b", "Secret/new/key"},
		{"delete secret key --namespace=new", "Secret/new/key"},
		{"scale deployment web --replicas=2", "Deployment/default/web"},
		{"annotate serviceaccount default a=b", "ServiceAccount/default/default"},
		{"label pvc data-db-0 a=b", "PersistentVolumeClaim/default/data-db-0"},
		{"label node a a=b", "Node//a"},
		{"label crd widgets.example.com a=b", "CustomResourceDefinition//widgets.example.com"},
		{"create --filename=" + f.write(t, "widget.yaml", []byte("apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}")), "Widget//w"},
	} {
		f.kubectl(t, step[0])
		after := f.Snapshot(t)
		assert.Equal(t, []string{step[1]}, differing(before, after), step[0])
		before = after
	}
}
