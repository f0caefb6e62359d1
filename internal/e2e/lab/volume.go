package lab

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
)

const provisioner = "lab.cloudpilot-console.example"

// AddStorageClass adds a class whose claims get volumes. If it is a default, it returns once claims are given a default.
func (c *Cluster) AddStorageClass(tb testing.TB, name string, mode storagev1.VolumeBindingMode, isDefault bool) {
	tb.Helper()
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: provisioner, VolumeBindingMode: &mode}
	if isDefault {
		class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	}
	must(tb, "add storage class "+name, func(ctx context.Context) error {
		if _, err := c.Client.StorageV1().StorageClasses().Create(ctx, class, metav1.CreateOptions{}); err != nil || !isDefault {
			return err
		}
		return c.await(ctx, c.defaultClassInUse)
	})
}

// defaultClassInUse asks admission, which learns of a class a moment after it is stored.
func (c *Cluster) defaultClassInUse(ctx context.Context) error {
	claim, err := c.Client.CoreV1().PersistentVolumeClaims(metav1.NamespaceDefault).Create(ctx, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
		},
	}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil && claim.Spec.StorageClassName == nil {
		return errors.New("claims get no default class")
	}
	return err
}

// provision makes a volume, whatever provisioner the class names. The volume controller asks by annotating the claim,
// at once or after the scheduler has chosen a node, so both binding modes look the same here.
func (k *kubelet) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	asked := claim.Annotations[volume.AnnStorageProvisioner]
	if asked == "" || claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil {
		return nil
	}
	name := "pvc-" + string(claim.UID)
	_, err := k.api.PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: asked}},
		Spec: corev1.PersistentVolumeSpec{
			ClaimRef:                      &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			StorageClassName:              volume.GetPersistentVolumeClaimClass(claim),
			Capacity:                      claim.Spec.Resources.Requests,
			AccessModes:                   claim.Spec.AccessModes,
			VolumeMode:                    claim.Spec.VolumeMode,
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: provisioner, VolumeHandle: name}},
		},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// reclaim deletes a provisioned volume whose claim is gone.
func (k *kubelet) reclaim(ctx context.Context, pv *corev1.PersistentVolume) error {
	if pv.Status.Phase != corev1.VolumeReleased || pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return nil
	}
	return k.api.PersistentVolumes().Delete(ctx, pv.Name, metav1.DeleteOptions{})
}
