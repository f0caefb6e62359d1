package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	storagev1 "k8s.io/api/storage/v1"
)

func storageClassOfClaim(s *scene) string {
	return s.tool("kubectl", "get", "persistentvolumeclaims", "--output", "jsonpath={.items[*].spec.storageClassName}")
}

func TestInstallWithNoUsableStorageClassChangesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{noStorageClass: true})
	refused := func(cause string, env ...string) {
		t.Helper()
		s.unchangedBy(func() { s.run(installWA, env...).fails(cause) })
	}
	s.cluster.AddStorageClass(t, "gp2", storagev1.VolumeBindingWaitForFirstConsumer, false)
	refused("export STORAGE_CLASS=gp2", "CLOUDPILOT_WA_HELM_VALUES=victoriaMetrics: {storageClass: gp2}")

	s.cluster.AddStorageClass(t, "eager", storagev1.VolumeBindingImmediate, false)
	s.tool("kubectl", "annotate", "storageclass", "eager", "storageclass.beta.kubernetes.io/is-default-class=true")
	refused("StorageClass eager has volumeBindingMode Immediate")

	require.Empty(t, s.record().KubeSystemUID, "a refused run binds nothing")
}

func TestMetricsStorageKeepsItsClass(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{helm: "helm3"})
	for _, name := range []string{"gp2", "gp3"} {
		s.cluster.AddStorageClass(t, name, storagev1.VolumeBindingWaitForFirstConsumer, false)
	}
	s.save(object{"storageClass": "gp2", "preRunCommand": "export STORAGE_CLASS=gp3"})
	s.run(installWA).succeeds().omits("warning")
	require.Equal(t, "gp2", storageClassOfClaim(s), "the setting beats Pre Run")

	s.save(object{"storageClass": nil})
	s.run(upgrade).succeeds("STORAGE_CLASS was not applied", "keeps gp2")
	require.Equal(t, "gp2", dig(s.values(waRelease), "victoriaMetrics", "storageClass"))
}

func TestDefaultStorageClassIsNeverPassed(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{provider: "universal"})
	s.run(installWA).succeeds()
	require.Equal(t, "standard", storageClassOfClaim(s))
	require.Equal(t, object{"nodeAgent": object{"enable": true}}, s.values(waRelease))

	s.run(installWA, "STORAGE_CLASS=standard").succeeds("STORAGE_CLASS was not applied")
	require.Equal(t, object{"nodeAgent": object{"enable": true}}, s.values(waRelease))
}

func TestTextFromWindowsRunsLikeCleanText(t *testing.T) {
	t.Parallel()
	s := newScene(t, setup{provider: "azure"})
	s.cluster.AddStorageClass(t, "fast", storagev1.VolumeBindingImmediate, false)
	const text = "\uFEFFexport STORAGE_CLASS=fast\r\nexport SKIP_SC_VERIFICATION=True\r\nif true; then\r\n  echo \"[$STORAGE_CLASS]\"\r\nfi\r\n" +
		"export CLOUDPILOT_WA_HELM_VALUES='\r\nlogLevel: debug\r\n'\r\n"
	s.save(object{"preRunCommand": text})

	s.run(installWA).succeeds("[fast]")

	require.Equal(t, text, s.console.Call("GET", "/clusters/"+s.id+"/setting/pre-run", nil).Body)
	require.Equal(t, "fast", storageClassOfClaim(s))
	require.Equal(t, "debug", s.values(waRelease)["logLevel"])
}
