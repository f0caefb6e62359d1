package web

import (
	"reflect"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/check"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/settings"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

const yamlType = "application/yaml"

type valuesView struct {
	Component component.Name
	check.Preview
	Rows []valueRow
	// HasFile means that all of its values are known here, so that they can be downloaded.
	HasFile bool
}

type valueRow struct {
	Path string
	// Value is empty if a layer has removed the key.
	Value    string
	Origin   values.Origin
	Runtime  bool
	Overrode []layerValue
}

type layerValue struct {
	Origin values.Origin
	Value  string
}

func valuesPage(v *visit) error {
	result, err := v.Settings.Check(v.ctx, v.Actor, v.Cluster.ID, settings.Draft{})
	if err != nil {
		return err
	}
	var views []valuesView
	for _, comp := range v.Cluster.Provider.Components() {
		if preview, ok := result.Previews[comp]; ok {
			rows := rowsOf(preview)
			if v.Field("show") == "changed" {
				rows = slices.DeleteFunc(rows, func(row valueRow) bool { return row.Origin == values.Chart })
			}
			texts := append(v.Cluster.Sets.Stored(comp), values.Stored{Text: v.Cluster.Settings.Values(comp)})
			refers := slices.ContainsFunc(texts, func(s values.Stored) bool { return values.HasReferences(s.Text) })
			known := !preview.Unsure && !preview.StoredInError && !refers
			views = append(views, valuesView{comp, preview, rows, known})
		}
	}
	return v.render("values", views)
}

func rowsOf(preview check.Preview) (rows []valueRow) {
	layers := slices.Concat(
		[]values.Layer{{Origin: values.Chart, Tree: preview.Chart.Defaults}},
		[]values.Layer{{Origin: values.Generated, Tree: preview.Layers.Generated}},
		preview.Stored,
		[]values.Layer{{Origin: values.Customer, Tree: preview.Customer}},
		[]values.Layer{{Origin: values.Explicit, Tree: preview.Layers.Explicit}},
	)
	add := func(path values.Path, value any, row valueRow) {
		row.Path = path.String()
		_, row.Runtime = slices.BinarySearch(preview.Runtime, row.Path)
		own := slices.IndexFunc(layers, func(found values.Layer) bool { return found.Origin == row.Origin })
		for _, lower := range layers[:max(0, own)] {
			if hidden, _ := path.Lookup(lower.Tree); hidden != nil && !reflect.DeepEqual(hidden, value) {
				row.Overrode = append(row.Overrode, layerValue{lower.Origin, asYAML(hidden)})
			}
		}
		rows = append(rows, row)
	}
	for path, value := range values.Leaves(preview.Effective) {
		add(path, value, valueRow{Value: asYAML(value), Origin: preview.Origins[path.String()]})
	}
	for _, upper := range layers[1:] {
		for path, value := range values.Leaves(upper.Tree) {
			if _, remains := path.Lookup(preview.Effective); value == nil && !remains {
				add(path, nil, valueRow{Origin: upper.Origin})
			}
		}
	}
	slices.SortStableFunc(rows, func(a, b valueRow) int { return strings.Compare(a.Path, b.Path) })
	return rows
}

func asYAML(value any) string {
	text, _ := yaml.Marshal(value) // Helm's values have a form in JSON.
	return strings.TrimSuffix(string(text), "\n")
}

func downloadInstallValues(v *visit) error {
	file, err := v.Settings.InstallValues(v.ctx, v.Actor, v.Cluster.ID, component.Name(v.param("component")))
	return v.download(v.param("component")+"-values.yaml", yamlType, file, err)
}

func downloadDefaultValues(v *visit) error {
	file, err := v.Settings.DefaultValues(v.ctx, v.Actor, v.Cluster.ID, component.Name(v.param("component")))
	return v.download(v.param("component")+"-defaults.yaml", yamlType, file, err)
}
