package values

import (
	"slices"
	"strings"
)

// Recipe is a profile fitted to one version of one chart. It is stored with the release, so a later
// edit of the profile cannot change what a published release installs.
type Recipe struct {
	// Filled holds the chart's defaults that have a placeholder, with ${field} in the place of each ${NAME}.
	Filled Tree            `json:"filled,omitempty"`
	Rules  []Rule          `json:"rules,omitempty"`
	Images []Image         `json:"images,omitempty"`
	Paths  map[Choice]Path `json:"paths,omitempty"`
	// Options only feed checks, so a release is given those of the profile as it is now.
	Options []Option `json:"options,omitempty"`
	// UnmatchedImages are the profile's image paths at which the chart has no default.
	UnmatchedImages []string `json:"unmatchedImages,omitempty"`
}

// Image is a default image repository of a chart.
type Image struct {
	Path       Path   `json:"path"`
	Repository string `json:"repository"`
}

// Recipe fits the profile to the chart in a slot, whose values.yaml holds defaults.
func (p Profile) Recipe(slot Slot, defaults Tree) Recipe {
	layout := p.Charts[slot]
	recipe := Recipe{Filled: Tree{}, Paths: map[Choice]Path{}, Options: p.OptionsOf(slot)}
	for _, rule := range p.Rules {
		if slices.Contains(rule.Charts, slot) {
			rule.Charts = nil
			recipe.Rules = append(recipe.Rules, rule)
		}
	}
	for choice, dotted := range layout.Paths {
		recipe.Paths[choice] = strings.Split(dotted, ".")
	}
	for path, value := range Leaves(defaults) {
		if repository, _ := value.(string); repository != "" && slices.ContainsFunc(layout.Images, path.matches) {
			recipe.Images = append(recipe.Images, Image{Path: path, Repository: repository})
		}
		mapped := false
		withFields := replacePlaceholders(value, func(name string) (string, bool) {
			field, ok := layout.Placeholders[name]
			mapped = mapped || ok
			return "${" + string(field) + "}", ok
		})
		if mapped {
			path.Set(recipe.Filled, withFields)
		}
	}
	for _, pattern := range layout.Images {
		if !slices.ContainsFunc(recipe.Images, func(image Image) bool { return image.Path.matches(pattern) }) {
			recipe.UnmatchedImages = append(recipe.UnmatchedImages, pattern)
		}
	}
	return recipe
}

func (p Path) matches(pattern string) bool {
	return slices.EqualFunc(strings.Split(pattern, "."), p, func(wanted, key string) bool { return wanted == "*" || wanted == key })
}

// Fields lists the fields of the record that reach the chart on a provider's clusters.
func (r Recipe) Fields(provider Provider) []Field {
	used := Rule{Values: r.Filled}.fields()
	for _, rule := range r.Rules {
		if rule.serves(provider) {
			used = append(used, rule.fields()...)
		}
	}
	return used
}

// RecordPaths returns the dotted paths that rules fill from the record, each with its field.
func (r Recipe) RecordPaths() map[string]Field {
	paths := map[string]Field{}
	for _, rule := range r.Rules {
		for path, value := range Leaves(rule.Values) {
			if names := Placeholders(value); len(names) > 0 {
				paths[path.String()] = Field(names[0])
			}
		}
	}
	return paths
}

func (r Rule) serves(provider Provider) bool {
	return len(r.Providers) == 0 || slices.Contains(r.Providers, provider)
}
