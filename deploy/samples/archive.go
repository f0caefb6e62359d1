package samples

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"slices"
	"time"
)

// pack writes a chart archive that depends on nothing but the files, because a published chart is known by its SHA-256.
// It does not compress: the output of a compressor changes between Go versions, and the charts are small.
func pack(chartName string, files map[string][]byte) ([]byte, error) {
	var archive bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	if err != nil {
		return nil, err
	}
	tarred := tar.NewWriter(zipped)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{
			Name:    chartName + "/" + path,
			Size:    int64(len(files[path])),
			Mode:    0o644,
			ModTime: time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC),
			Format:  tar.FormatUSTAR,
		}
		if err := tarred.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := tarred.Write(files[path]); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(tarred.Close(), zipped.Close()); err != nil {
		return nil, err
	}
	return archive.Bytes(), nil
}
