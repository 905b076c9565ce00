package workload

import (
	"fmt"
	"slices"

	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/internal/fleettls"
)

// filesRoot holds Secrets and annotations as files, which the kubelet keeps current with no restart.
const filesRoot = "/var/run/linkfleet/"

// MountSecret returns the folder that has some keys of a Secret.
func (p *Process) MountSecret(volume, secret string, keys ...string) string {
	source := corev1ac.SecretVolumeSource().WithSecretName(secret)
	for _, key := range keys {
		source.WithItems(corev1ac.KeyToPath().WithKey(key).WithPath(key))
	}
	return p.mount(corev1ac.Volume().WithName(volume).WithSecret(source))
}

// MountAnnotation returns the file that has the value of one of the pod's annotations.
func (p *Process) MountAnnotation(volume, annotation string) string {
	return p.mount(corev1ac.Volume().WithName(volume).WithDownwardAPI(corev1ac.DownwardAPIVolumeSource().WithItems(
		corev1ac.DownwardAPIVolumeFile().WithPath("value").WithFieldRef(
			corev1ac.ObjectFieldSelector().WithFieldPath(fmt.Sprintf("metadata.annotations['%s']", annotation)))))) + "/value"
}

// JoinFleet gives the process the certificates by which the pods of its namespace know each other.
func (p *Process) JoinFleet() {
	p.Flag("--fleet-tls", p.MountSecret("fleet-tls", v1.FleetSecret, fleettls.CertFile, fleettls.KeyFile, fleettls.TrustFile))
}

func (p *Process) mount(volume *corev1ac.VolumeApplyConfiguration) string {
	p.Files = append(slices.Clip(p.Files), volume)
	return filesRoot + *volume.Name
}
