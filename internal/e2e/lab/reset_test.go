package lab_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/e2e/lab"
)

const clutter = `
apiVersion: v1
kind: Namespace
metadata: {name: cloudpilot}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: stuck, namespace: cloudpilot, finalizers: [example.com/never]}
---
apiVersion: v1
kind: Service
metadata: {name: fixed, namespace: cloudpilot}
spec: {type: NodePort, clusterIP: 10.96.0.50, ports: [{port: 80, nodePort: 30080}]}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: lock, namespace: kube-system}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: more, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
rules: [{apiGroups: [example.com], resources: [widgets], verbs: [get]}]
`

func TestResetUndoesEverything(t *testing.T) {
	f := newFixture(t)
	empty := f.Snapshot(t)
	// The second round would trip over any name, address or outcome left by the first.
	for range 2 {
		f.AddNode(t, lab.Node{Name: "a"})
		f.AddStorageClass(t, "fast", storagev1.VolumeBindingImmediate, true)
		f.create(t, clutter+"---"+workloads+"---"+widgetCRD)
		f.kubectl(t, "label namespace kube-system a=b")
		f.kubectl(t, "delete clusterrolebinding system:basic-user")
		f.awaitPods(t, slices.Repeat([]string{"Running running ready"}, 2)...)
		f.SetOutcome(always(lab.Hold))

		f.Reset(t)

		assert.Empty(t, differing(empty, f.Snapshot(t)))
		assert.Empty(t, f.kubectl(t, "get pods,replicasets,persistentvolumes --all-namespaces --output=name"))
	}
}

func TestResetCopesWithMoreDataThanFitsInOneEtcdReply(t *testing.T) {
	f := newFixture(t)
	for range 5 {
		_, err := f.Client.CoreV1().Secrets("default").Create(t.Context(), &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "large-"},
			Data:       map[string][]byte{"release": make([]byte, 1_000_000)},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
	}
	f.Reset(t)
	assert.Empty(t, f.kubectl(t, "get secrets --output=name"))
}
