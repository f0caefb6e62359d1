// Package helmchart merges values and renders a chart with Helm's own library, and says what a chart's templates read.
// It does no I/O.
package helmchart

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/component"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/values"
)

// Chart is a loaded chart. It is safe for concurrent use.
type Chart struct {
	// Defaults holds the chart's values.yaml, with each subchart's under its name. Callers must not change it.
	Defaults values.Tree
	// ValuesFile is that file as it was written.
	ValuesFile []byte
	// Reads is what the templates read of the values.
	Reads *Reads

	files []*archive.BufferedFile
	// loaded has the metered templates, and is only for the renders here.
	loaded  *chartv2.Chart
	metered meteredSources
	// parsed waits for the first render, which not every loaded chart gets.
	parsed  func() *parsed
	schemas []schema
	// annotations are added to those of Chart.yaml.
	annotations map[string]string
}

// Load reads a chart archive.
func Load(content []byte) (*Chart, error) {
	files, err := archive.LoadArchiveFiles(bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("unpack a chart: %w", err)
	}
	chart := &Chart{files: files, Reads: &Reads{}, metered: meteredSources{}}
	if chart.loaded, err = loader.LoadFiles(files); err != nil {
		return nil, fmt.Errorf("load a chart: %w", err)
	}
	for _, file := range files {
		if file.Name == chartutil.ValuesfileName {
			chart.ValuesFile = file.Data
		}
	}
	chart.Defaults = chart.study(chart.loaded, nil)
	chart.metered.apply(chart.loaded)
	chart.parsed = sync.OnceValue(func() *parsed { return parseOnce(chart.loaded) })
	return chart, nil
}

// study notes the schema and the reads of a chart whose values lie at a path, and returns its defaults.
func (c *Chart) study(loaded *chartv2.Chart, at values.Path) values.Tree {
	c.addSchema(loaded.Schema, at)
	c.Reads.at(at).scan(loaded, c.metered.add)
	defaults := loader.MergeMaps(nil, loaded.Values)
	for _, dependency := range loaded.Metadata.Dependencies {
		// Helm itself reads these.
		c.Reads.at(at.Child("global")).Whole = true
		c.Reads.at(at.Child("tags")).Whole = true
		for condition := range strings.SplitSeq(dependency.Condition, ",") {
			c.Reads.at(at).at(strings.Split(strings.TrimSpace(condition), "."))
		}
	}
	for _, subchart := range loaded.Dependencies() {
		for _, name := range aliases(loaded, subchart.Name()) {
			own, _ := defaults[name].(values.Tree)
			defaults[name] = loader.MergeMaps(c.study(subchart, at.Child(name)), own)
		}
	}
	return defaults
}

func aliases(parent *chartv2.Chart, name string) (names []string) {
	for _, dependency := range parent.Metadata.Dependencies {
		if dependency.Name == name {
			names = append(names, cmp.Or(dependency.Alias, name))
		}
	}
	if names == nil {
		return []string{name}
	}
	return names
}

// forValues returns the chart with the subcharts that the values turn on. That changes it, so one that has any is loaded anew.
func (c *Chart) forValues(given values.Tree) (*chartv2.Chart, error) {
	if len(c.loaded.Metadata.Dependencies) == 0 {
		return c.loaded, nil
	}
	loaded, err := c.Copy()
	if err != nil {
		return nil, err
	}
	c.metered.apply(loaded)
	return loaded, chartutil.ProcessDependencies(loaded, given)
}

// Copy returns the chart in Helm's own form, for a caller that may change it, as Helm's actions do.
func (c *Chart) Copy() (*chartv2.Chart, error) {
	loaded, err := loader.LoadFiles(c.files)
	if err == nil && len(c.annotations) > 0 {
		all := maps.Collect(maps.All(loaded.Metadata.Annotations))
		maps.Copy(all, c.annotations)
		loaded.Metadata.Annotations = all
	}
	return loaded, err
}

// WithAnnotation returns the chart with one more annotation, which Helm keeps with each revision that it installs.
func (c *Chart) WithAnnotation(key, value string) *Chart {
	annotated := *c
	annotated.annotations = map[string]string{key: value}
	return &annotated
}

// Effective lays values over the chart's defaults, as "helm get values --all" shows them after an install.
func (c *Chart) Effective(given values.Tree) (values.Tree, error) {
	effective, err := c.coalesce(given)
	dropNulls(effective, effective)
	return effective, err
}

// ForHelm returns values without the nulls that remove no default. Helm would pass those on to the templates,
// and so into the objects, where null means zero or is refused. Effective and Render leave them out by themselves.
func (c *Chart) ForHelm(given values.Tree) values.Tree {
	merged, err := c.coalesce(given)
	if err != nil {
		return given // Helm reports it.
	}
	given = values.Clone(given)
	dropNulls(given, merged)
	return given
}

// dropNulls deletes from a tree each key that is null both there and in merged.
func dropNulls(tree, merged values.Tree) {
	for key, value := range tree {
		kept, found := merged[key]
		if child, isMap := value.(values.Tree); isMap {
			mergedChild, _ := kept.(values.Tree)
			dropNulls(child, mergedChild)
		} else if value == nil && found && kept == nil {
			delete(tree, key)
		}
	}
}

func (c *Chart) coalesce(given values.Tree) (values.Tree, error) {
	loaded, err := c.forValues(given)
	if err != nil {
		return nil, err
	}
	return util.CoalesceValues(loaded, given)
}

// Render returns each file that a first install would render, by name. The same values always give the same result.
// On the server no string in them may hold {{, since charts run values as templates.
// The cluster is taken to have Kubernetes' own APIs, and any others that are named.
// It fails with a LimitError past one of its limits, and with the context's error when that ends.
func (c *Chart) Render(ctx context.Context, release component.Release, given values.Tree, apis ...string) (map[string]string, error) {
	if parsed := c.parsed(); parsed != nil {
		top, err := topValues(c.loaded, release, given, apis)
		if err != nil {
			return nil, err
		}
		meter := &meter{ctx: ctx}
		if files := parsed.render(top, meter); files != nil || meter.stopped != nil {
			return files, meter.stopped
		}
	}
	return c.renderByHelm(ctx, release, given, apis)
}

func (c *Chart) renderByHelm(ctx context.Context, release component.Release, given values.Tree, apis []string,
) (map[string]string, error) {
	loaded, err := c.forValues(given)
	if err != nil {
		return nil, err
	}
	top, err := topValues(loaded, release, given, apis)
	if err != nil {
		return nil, err
	}
	meter := &meter{ctx: ctx}
	files, err := engine.Engine{CustomTemplateFuncs: functionsForOneRender(meter)}.RenderWithContext(ctx, loaded, top)
	if err != nil && meter.stopped == nil {
		return nil, errors.New(meterCalls.ReplaceAllString(err.Error(), ""))
	}
	return files, meter.stopped
}

// topValues returns what templates find under the dot. It is a copy, which they may change.
func topValues(loaded *chartv2.Chart, release component.Release, given values.Tree, apis []string,
) (common.Values, error) {
	options := common.ReleaseOptions{Name: release.Name, Namespace: release.Namespace, Revision: 1, IsInstall: true}
	capabilities := *common.DefaultCapabilities
	capabilities.APIVersions = append(slices.Clip(capabilities.APIVersions), apis...)
	const skipSchema = true // Helm would compile it again, and fetch whatever it refers to.
	top, err := util.ToRenderValuesWithSchemaValidation(loaded, given, options, &capabilities, skipSchema)
	effective, _ := top["Values"].(common.Values)
	dropNulls(effective, effective)
	return top, err
}

var apiQuestion = regexp.MustCompile(`APIVersions\.Has\s+"([^"]+)"`)

// AskedAPIs lists those about which the templates ask whether the cluster has them.
func (c *Chart) AskedAPIs() (apis []string) {
	for _, file := range c.files {
		for _, question := range apiQuestion.FindAllSubmatch(file.Data, -1) {
			apis = append(apis, string(question[1]))
		}
	}
	return apis
}

// Mentions reports whether any of the chart's files holds a text.
func (c *Chart) Mentions(text string) bool {
	return slices.ContainsFunc(c.files, func(file *archive.BufferedFile) bool { return bytes.Contains(file.Data, []byte(text)) })
}

// IsManifest reports whether a rendered file holds objects.
func IsManifest(name string) bool { return path.Base(name) != "NOTES.txt" }
