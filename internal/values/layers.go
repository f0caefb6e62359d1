package values

import (
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

// Origin names a layer.
type Origin string

// The layers, from lowest to highest.
const (
	Chart     Origin = "chart"
	Generated Origin = "generated"
	Cluster   Origin = "cluster"
	Customer  Origin = "customer"
	Explicit  Origin = "explicit"
)

const setPrefix = "set:"

// SetOrigin returns the origin of a value set's layer. Those lie between Generated and Cluster.
func SetOrigin(name string) Origin { return Origin(setPrefix + name) }

// Set returns the name of the value set whose layer this is, or "".
func (o Origin) Set() string {
	if name, isSet := strings.CutPrefix(string(o), setPrefix); isSet {
		return name
	}
	return ""
}

// Layer is what one text has written.
type Layer struct {
	Origin Origin
	Tree   Tree
}

// Choice is something that a run decides, and that a profile gives a path for.
type Choice string

// The choices.
const (
	NodeAgent         Choice = "nodeAgent"
	NodeAgentSelector Choice = "nodeAgentSelector"
	Tracefs           Choice = "tracefs"
	StorageClass      Choice = "storageClass"
	// OverlayGate is the feature gate that is turned on while a cluster has NodeOverlays.
	OverlayGate Choice = "overlayGate"
)

var choices = []Choice{NodeAgent, NodeAgentSelector, Tracefs, StorageClass, OverlayGate}

// Install is what a recipe needs to know about one install.
type Install struct {
	Record      Record
	ImageSource string
	// Chosen holds a Helm value for each choice that was made.
	Chosen map[Choice]any
	// Adoption is nil unless the release was adopted. AsAdopted means that the chart is still the one that it had.
	Adoption  *Adoption
	AsAdopted bool
}

// Layers are the values files that an install passes around the customer's own.
type Layers struct {
	// Generated goes before the customer's file.
	Generated Tree `json:"generated"`
	// Cleared follows it, with a null wherever Explicit has a map that must replace the customer's and not merge with it.
	Cleared  Tree `json:"cleared"`
	Explicit Tree `json:"explicit"`
}

// Layers returns the values that the recipe gives an install.
func (r Recipe) Layers(install Install) Layers {
	layers := Layers{Generated: install.Record.fill(r.Filled), Cleared: Tree{}, Explicit: Tree{}}
	if install.AsAdopted {
		layers.Generated = Tree{}
	}
	for _, rule := range r.Rules {
		if !rule.appliesTo(install.Record) || !install.Adoption.allows(rule, install.Record) {
			continue
		}
		layer := &layers.Explicit
		if rule.Layer == Generated {
			layer = &layers.Generated
		}
		*layer = loader.MergeMaps(*layer, install.Record.fill(rule.Values))
	}
	for choice, value := range install.Chosen {
		path, ok := r.Paths[choice]
		if !ok {
			continue
		}
		path.Set(layers.Explicit, value)
		if _, isMap := value.(Tree); isMap {
			path.Set(layers.Cleared, nil)
		}
	}
	r.moveImages(layers.Explicit, install.ImageSource)
	return layers
}

// Underlay returns layers for an upgrade that carries the live values in the customer's place. They hold only
// what a newer chart may have added and cannot do without: filled placeholders, and images from the same source.
func (r Recipe) Underlay(install Install) Layers {
	layers := Layers{Generated: install.Record.fill(r.Filled), Cleared: Tree{}, Explicit: Tree{}}
	r.moveImages(layers.Generated, install.ImageSource)
	return layers
}

func (r Recipe) moveImages(layer Tree, source string) {
	if source == "" {
		return
	}
	for _, image := range r.Images {
		image.Path.Set(layer, strings.TrimRight(source, "/")+"/"+withoutRegistry(image.Repository))
	}
}

// withoutRegistry follows the container runtimes: a first part is a host only if it looks like one.
func withoutRegistry(repository string) string {
	if first, rest, found := strings.Cut(repository, "/"); found && (strings.ContainsAny(first, ".:") || first == "localhost") {
		return rest
	}
	return repository
}

// Around returns the values that Helm is given: the layers with the customer's in their place.
func (l Layers) Around(customer Tree) Tree {
	return loader.MergeMaps(loader.MergeMaps(loader.MergeMaps(l.Generated, customer), l.Cleared), l.Explicit)
}

// Origins says which layer each leaf of the effective values comes from, by its dotted path.
// written holds the layers between the generated and the explicit one, lowest first.
func (l Layers) Origins(written []Layer, effective Tree) map[string]Origin {
	all := slices.Concat([]Layer{{Generated, l.Generated}}, written, []Layer{{Explicit, l.Explicit}})
	given, origins := Tree{}, map[string]Origin{}
	for _, layer := range written {
		given = loader.MergeMaps(given, layer.Tree)
	}
	given = l.Around(given)
	for path := range Leaves(effective) {
		origin := Chart
		if _, isGiven := path.Lookup(given); isGiven {
			for _, layer := range all {
				if _, found := path.Lookup(layer.Tree); found {
					origin = layer.Origin
				}
			}
		}
		origins[path.String()] = origin
	}
	return origins
}
