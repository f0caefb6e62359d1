package helmchart

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

// parsed is a chart whose templates are parsed once, where Helm's engine parses them for each render.
// It does only the usual. Subcharts, rarer functions, templates in values and every failure are left to Helm.
type parsed struct {
	templates *template.Template
	// names are those of the files, in the order in which Helm runs them.
	names    []string
	basePath string
	// files is Helm's own .Files, whose type is not exported.
	files any
}

// maxIncludeDepth is below Helm's limit, so that Helm decides what is too deep.
const maxIncludeDepth = 100

var errLeftToHelm = errors.New("left to Helm's engine")

// helmsOwn are the functions of sprig that Helm removes or replaces, and that have no stand-in here.
var helmsOwn = []string{"env", "expandenv", "getHostByName", "fromJson", "mustToJson"}

// parseOnce returns nil for a chart that only Helm's engine can render.
func parseOnce(loaded *chartv2.Chart) *parsed {
	if len(loaded.Dependencies())+len(loaded.Metadata.Dependencies) > 0 || loaded.Metadata.Type == "library" {
		return nil
	}
	p := &parsed{basePath: path.Join(loaded.ChartFullPath(), "templates"), files: filesOf(loaded)}
	sources := map[string]string{}
	for _, file := range loaded.Templates {
		sources[path.Join(loaded.ChartFullPath(), file.Name)] = string(file.Data)
	}
	p.names = slices.SortedFunc(maps.Keys(sources), func(a, b string) int {
		return cmp.Or(strings.Count(b, "/")-strings.Count(a, "/"), strings.Compare(b, a))
	})
	functions := functionsNamedIn(strings.Join(slices.Collect(maps.Values(sources)), "\n"))
	p.templates = template.New("gotpl").Funcs(functions)
	for _, name := range p.names {
		if _, err := p.templates.New(name).Parse(sources[name]); err != nil {
			return nil
		}
	}
	return p
}

func filesOf(loaded *chartv2.Chart) (files any) {
	asking := *loaded
	asking.Templates = []*common.File{{Name: "templates/ask", Data: []byte("{{ keep .Files }}")}}
	keep := template.FuncMap{"keep": func(given any) string { files = given; return "" }}
	// That template cannot fail.
	_, _ = engine.Engine{CustomTemplateFuncs: keep}.RenderWithContext(context.Background(), &asking, common.Values{})
	return files
}

// functionsNamedIn leaves out those that a source cannot call, since each render copies them all.
func functionsNamedIn(source string) template.FuncMap {
	functions := maps.Clone(usualFunctions)
	maps.Copy(functions, engineFunctions(nil))
	maps.Copy(functions, functionsForOneRender(nil))
	maps.DeleteFunc(functions, func(name string, _ any) bool {
		return slices.Contains(helmsOwn, name) || !strings.Contains(source, name)
	})
	return functions
}

// engineFunctions stand in for those that Helm's engine adds, as long as they succeed.
func engineFunctions(templates *template.Template) template.FuncMap {
	depth := 0
	return template.FuncMap{
		"include": func(name string, data any) (string, error) {
			defer func() { depth-- }()
			if depth++; depth > maxIncludeDepth {
				return "", errLeftToHelm
			}
			var output strings.Builder
			err := templates.ExecuteTemplate(&output, name, data)
			return output.String(), err
		},
		"tpl": func(text string, _ any) (string, error) {
			if strings.Contains(text, "{{") {
				return "", errLeftToHelm
			}
			return withoutNoValue(text), nil
		},
		"required": func(_ string, value any) (any, error) {
			if value == nil || value == "" {
				return nil, errLeftToHelm
			}
			return value, nil
		},
		"lookup": func(_, _, _, _ string) map[string]any { return map[string]any{} },
	}
}

// withoutNoValue removes what Go's templates print for a missing key, as Helm does.
func withoutNoValue(text string) string { return strings.ReplaceAll(text, "<no value>", "") }

// render returns what Helm's engine would for the same top-level values, or nil.
func (p *parsed) render(top common.Values, m *meter) (files map[string]string) {
	// Helm reports a panic as an error.
	defer func() { _ = recover() }()
	templates, err := p.templates.Clone()
	if err != nil {
		return nil
	}
	templates.Option("missingkey=zero").Funcs(engineFunctions(templates)).Funcs(boundedFunctions(m))
	top["Chart"].(map[string]any)["IsRoot"] = true
	top["Files"], top["Subcharts"] = p.files, map[string]any{}
	rendered := make(map[string]string, len(p.names))
	for _, name := range p.names {
		if strings.HasPrefix(path.Base(name), "_") {
			continue
		}
		top["Template"] = common.Values{"Name": name, "BasePath": p.basePath}
		var output strings.Builder
		if templates.ExecuteTemplate(&output, name, top) != nil {
			return nil
		}
		rendered[name] = withoutNoValue(output.String())
	}
	return rendered
}
