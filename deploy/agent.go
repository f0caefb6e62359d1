// Package deploy holds the agent's Helm chart, which the console serves.
package deploy

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"embed"
	"errors"
	"sync"
)

//go:embed all:agent
var agent embed.FS

// AgentChart returns the chart as an archive that Helm can install.
var AgentChart = sync.OnceValues(func() ([]byte, error) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	tarred := tar.NewWriter(zipped)
	err := errors.Join(tarred.AddFS(agent), tarred.Close(), zipped.Close())
	return archive.Bytes(), err
})
