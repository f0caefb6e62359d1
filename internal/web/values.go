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
			views = append(views, valuesView{comp, preview, rows})
		}
	}
	return v.render("values", views)
}

func rowsOf(preview check.Preview) (rows []valueRow) {
	type layer struct {
		origin values.Origin
		tree   values.Tree
	}
	layers := []layer{{values.Chart, preview.Chart.Defaults}, {values.Generated, preview.Layers.Generated}, {values.Customer, preview.Customer}, {values.Explicit, preview.Layers.Explicit}}
	add := func(path values.Path, value any, row valueRow) {
		row.Path = path.String()
		_, row.Runtime = slices.BinarySearch(preview.Runtime, row.Path)
		for _, lower := range layers[:max(0, slices.IndexFunc(layers, func(found layer) bool { return found.origin == row.Origin }))] {
			if hidden, _ := path.Lookup(lower.tree); hidden != nil && !reflect.DeepEqual(hidden, value) {
				row.Overrode = append(row.Overrode, layerValue{lower.origin, asYAML(hidden)})
			}
		}
		rows = append(rows, row)
	}
	for path, value := range values.Leaves(preview.Effective) {
		add(path, value, valueRow{Value: asYAML(value), Origin: preview.Origins[path.String()]})
	}
	for _, upper := range layers[1:] {
		for path, value := range values.Leaves(upper.tree) {
			if _, remains := path.Lookup(preview.Effective); value == nil && !remains {
				add(path, nil, valueRow{Origin: upper.origin})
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
