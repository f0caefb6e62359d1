// Package shellinstaller holds the installers that are written in bash and need helm and kubectl. They serve
// machines with no usable runner. They are frozen: they get no new features, and a test pins their bytes.
package shellinstaller

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed all:scripts
var scripts embed.FS

// Installer is one script. It is the same for every cluster.
type Installer struct {
	Content []byte
	SHA256  string
}

// The installers, each made of some of the files in scripts.
var (
	Connect   = assemble("connect")
	Exchange  = assemble("exchange")
	Install   = assemble("run", "inspect", "toolbox", "preflight", "apply", "wait", "overlays", "install")
	Uninstall = assemble("run", "inspect", "uninstall")
	Scaleway  = assemble("run", "scaleway")
)

// All lists them.
var All = []Installer{Connect, Exchange, Install, Uninstall, Scaleway}

func assemble(parts ...string) Installer {
	var content bytes.Buffer
	for _, part := range append([]string{"base", "console", "cluster"}, parts...) {
		content.Write(embedded(part + ".sh"))
		content.WriteByte('\n')
		if part == "toolbox" {
			writeToolbox(&content)
		}
	}
	// In braces, so that a download that was cut short even in this line runs nothing.
	content.WriteString(`{ main "$@"; }` + "\n")
	sum := sha256.Sum256(content.Bytes())
	return Installer{Content: content.Bytes(), SHA256: hex.EncodeToString(sum[:])}
}

// writeToolbox adds a shell function that unpacks the toolbox chart.
func writeToolbox(content *bytes.Buffer) {
	files, _ := fs.Glob(scripts, "scripts/toolbox/templates/*")
	content.WriteString("write_toolbox() {\n  mkdir -p \"$dir/toolbox/templates\"\n")
	for _, file := range append(files, "scripts/toolbox/Chart.yaml") {
		name := strings.TrimPrefix(file, "scripts/")
		fmt.Fprintf(content, "  cat >\"$dir/%s\" <<'END_OF_FILE'\n%sEND_OF_FILE\n", name, embedded(name))
	}
	content.WriteString("}\n\n")
}

func embedded(name string) []byte {
	content, err := scripts.ReadFile("scripts/" + name)
	if err != nil {
		panic(err) // The files are part of the binary.
	}
	return content
}
