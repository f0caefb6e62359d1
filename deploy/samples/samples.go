// Package samples holds stand-ins for the Node Autoscaler and Workload Autoscaler charts.
// They have the names, value paths and workloads of the real ones, run the pause image, and scale nothing.
package samples

import "fmt"

// Chart is one packaged Helm chart.
type Chart struct {
	Name, Version string
	// Archive is a .tgz, with the same bytes on every call and machine.
	Archive []byte
}

// Release is a set of charts that are published together.
type Release struct {
	Version string
	// Charts has the keys aws, azure, gcp and workloadAutoscaler.
	Charts map[string]Chart
}

// edition is what sets one release apart, besides the parts of the sources that are marked with since.
type edition struct {
	release, nodeAutoscaler, workloadAutoscaler string
	image                                       image
}

// image is one version of the pause image.
type image struct{ Tag, Digest string }

var pinnedImage = image{Tag: "3.10", Digest: "sha256:ee6521f290b2168b6e0935a181d4cff9be1ac3f505666ef0e3c98fae8199917a"}

var editions = []edition{
	{release: "0.7.0", nodeAutoscaler: "0.17.0", workloadAutoscaler: "0.3.0", image: image{Tag: "3.7"}},
	{release: "0.8.0", nodeAutoscaler: "0.18.0", workloadAutoscaler: "0.4.0", image: image{Tag: "3.8"}},
	{release: "0.8.1", nodeAutoscaler: "0.18.1", workloadAutoscaler: "0.4.2", image: image{Tag: "3.9"}},
	{release: "0.9.0", nodeAutoscaler: "0.19.0", workloadAutoscaler: "0.5.0", image: pinnedImage},
}

// Releases packages every sample release, oldest first.
func Releases() ([]Release, error) {
	releases := make([]Release, 0, len(editions))
	for _, e := range editions {
		release := Release{Version: e.release, Charts: map[string]Chart{}}
		for key, src := range e.sources() {
			files, err := src.files()
			if err != nil {
				return nil, fmt.Errorf("assemble sample chart %s %s: %w", src.Name, src.Version, err)
			}
			archive, err := pack(src.Name, files)
			if err != nil {
				return nil, fmt.Errorf("pack sample chart %s %s: %w", src.Name, src.Version, err)
			}
			release.Charts[key] = Chart{Name: src.Name, Version: src.Version, Archive: archive}
		}
		releases = append(releases, release)
	}
	return releases, nil
}

func (e edition) sources() map[string]source {
	chart := func(name, version, standsInFor string, shared ...string) source {
		return source{
			Name: name, Version: version, StandsInFor: standsInFor,
			Image: e.image, PinnedImage: pinnedImage,
			dirs: append([]string{"common", name}, shared...),
		}
	}
	return map[string]source{
		"aws":                chart("aws-optimizer", e.nodeAutoscaler, "AWS Node Autoscaler", "optimizer", "aws-and-azure"),
		"azure":              chart("azure-optimizer", e.nodeAutoscaler, "Azure Node Autoscaler", "optimizer", "aws-and-azure"),
		"gcp":                chart("gcp-optimizer", e.nodeAutoscaler, "GCP Node Autoscaler", "optimizer"),
		"workloadAutoscaler": chart("workload-autoscaler", e.workloadAutoscaler, "Workload Autoscaler"),
	}
}
