// Package charttest makes chart archives for tests.
package charttest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// Of returns the archive of a chart that has some files beside its Chart.yaml.
func Of(tb testing.TB, name, version string, files map[string]string) []byte {
	tb.Helper()
	folder := fstest.MapFS{"Chart.yaml": {Data: []byte("apiVersion: v2\nname: " + name + "\nversion: " + version + "\n")}}
	for path, content := range files {
		folder[path] = &fstest.MapFile{Data: []byte(content)}
	}
	return Pack(tb, name, folder)
}

// Pack returns the archive of a chart's folder.
func Pack(tb testing.TB, name string, folder fs.FS) []byte {
	tb.Helper()
	var archive bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	require.NoError(tb, err)
	packed := tar.NewWriter(zipped)
	require.NoError(tb, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, path)
		require.NoError(tb, err)
		require.NoError(tb, packed.WriteHeader(&tar.Header{Name: name + "/" + path, Mode: 0o644, Size: int64(len(content))}))
		_, err = packed.Write(content)
		return err
	}))
	require.NoError(tb, packed.Close())
	require.NoError(tb, zipped.Close())
	return archive.Bytes()
}
