package lab_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The samples' test covers WaitForFirstConsumer.
func TestImmediateClaimGetsAVolumeThatEndsWithIt(t *testing.T) {
	f := newFixture(t)
	f.AddStorageClass(t, "fast", storagev1.VolumeBindingImmediate, true)
	f.create(t, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`)
	f.kubectl(t, "wait pvc/data --for=jsonpath={.status.phase}=Bound")

	f.kubectl(t, "delete pvc/data")
	eventually(t, func(c *assert.CollectT) {
		volumes, err := f.Client.CoreV1().PersistentVolumes().List(t.Context(), metav1.ListOptions{})
		require.NoError(c, err)
		assert.Empty(c, volumes.Items)
	})
}
