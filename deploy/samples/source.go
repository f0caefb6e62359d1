package samples

import (
	"bytes"
	"embed"
	"io/fs"
	"strings"
	"text/template"

	"github.com/Masterminds/semver/v3"
)

//go:embed all:charts
var charts embed.FS

// source describes one version of one chart. The chart is the union of some directories under charts/.
// A file there named *.tmpl is filled from this struct, between [[ and ]] since Helm has the braces.
type source struct {
	Name, Version, StandsInFor string
	// Image moves with each release; PinnedImage does not.
	Image, PinnedImage image

	dirs []string
}

// files returns the chart's files by path. One that fills to nothing is left out, which is how a later version adds one.
func (s source) files() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, dir := range s.dirs {
		root := "charts/" + dir
		err := fs.WalkDir(charts, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := s.read(path)
			if len(content) > 0 {
				files[strings.TrimSuffix(strings.TrimPrefix(path, root+"/"), ".tmpl")] = content
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (s source) read(path string) ([]byte, error) {
	content, err := charts.ReadFile(path)
	if err != nil || !strings.HasSuffix(path, ".tmpl") {
		return content, err
	}
	tmpl, err := template.New(path).Delims("[[", "]]").Funcs(template.FuncMap{"since": s.since}).Parse(string(content))
	if err != nil {
		return nil, err
	}
	var filled bytes.Buffer
	if err := tmpl.Execute(&filled, s); err != nil {
		return nil, err
	}
	return filled.Bytes(), nil
}

// since reports whether the chart is at the given version or a later one.
func (s source) since(version string) bool {
	return semver.MustParse(s.Version).GreaterThanEqual(semver.MustParse(version))
}
